"""What tokens cost. A model whose price is unknown is never taken to be free."""

from dataclasses import replace

from gateway.llm.client.providers import may_be_listed
from gateway.llm.client.sdk import is_loaded, known_facts
from gateway.llm.client.settings import ModelSettings, Price
from gateway.llm.client.usage import Usage

FREE = Price(input=0, output=0)
MILLION = 1_000_000
_BY_TOKEN = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
}
_BY_LENGTH = {"input_cost_per_second", "input_cost_per_character"}


def has_price(model: ModelSettings) -> bool:
    """Speech is mostly priced by its length, and its cost is then known only afterwards."""
    return bool(_own_price(model) or known_facts(model.name).keys() & {"input_cost_per_token", *_BY_LENGTH})


def priced(model: ModelSettings, usage: Usage) -> Usage:
    """A cost that came with `usage` knows about caching and tiers, so only the model's own `price` overrules it."""
    if usage.cost_usd and not model.price:
        return usage
    if not (price := _own_price(model) or _listed_price(model)):
        return replace(usage, cost_usd=None)
    cached = min(usage.cached_tokens, usage.prompt_tokens)
    read = (usage.prompt_tokens - cached) * price.input + cached * (
        price.input if price.cached is None else price.cached
    )
    return replace(usage, cost_usd=(read + usage.completion_tokens * price.output) / MILLION)


def _own_price(model: ModelSettings) -> Price | None:
    return model.price or (FREE if model.is_local else None)


def _listed_price(model: ModelSettings) -> Price | None:
    """litellm is not loaded only to look for a self-hosted model. A limit in dollars loads it before any call."""
    facts = known_facts(model.name) if is_loaded() or may_be_listed(model) else {}
    price = {key: facts[name] * MILLION for key, name in _BY_TOKEN.items() if facts.get(name) is not None}
    return Price(**{"output": 0} | price) if "input" in price else None
