"""What tokens cost. A model whose price is unknown is never taken to be free."""

from dataclasses import replace

from gateway.llm.client.sdk import known_facts
from gateway.llm.client.settings import ModelSettings, Price
from gateway.llm.client.usage import Usage

FREE = Price(input=0, output=0)
MILLION = 1_000_000
_BY_LENGTH = {"input_cost_per_second", "input_cost_per_character"}


def price_of(model: ModelSettings) -> Price | None:
    """Its own `price`, or else the one that litellm lists."""
    if model.price or model.is_local:
        return model.price or FREE
    if "input_cost_per_token" not in (costs := known_facts(model.name)):
        return None
    return Price(input=costs["input_cost_per_token"] * MILLION, output=costs.get("output_cost_per_token", 0) * MILLION)


def has_price(model: ModelSettings) -> bool:
    """Speech is mostly priced by its length, and its cost is then known only afterwards."""
    return bool(price_of(model) or known_facts(model.name).keys() & _BY_LENGTH)


def priced(model: ModelSettings, usage: Usage) -> Usage:
    """A cost that came with `usage` knows about caching and tiers, so only the model's own `price` overrules it."""
    if usage.cost_usd and not model.price:
        return usage
    if not (price := price_of(model)):
        return replace(usage, cost_usd=None)
    return replace(
        usage, cost_usd=(usage.prompt_tokens * price.input + usage.completion_tokens * price.output) / MILLION
    )
