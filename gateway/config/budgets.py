"""The keys of a budget, on the gateway, a tenant or a seed."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, model_validator

from gateway.basics.settings import Count, Settings
from gateway.models.prices import has_price
from gateway.models.settings import ModelSettings


class Allowance(Settings):
    usd_per_day: Annotated[float, Field(gt=0)] | None = None
    tokens_per_day: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_no_bare_amount(cls, value: object) -> object:
        if isinstance(value, str | int | float):
            raise ValueError("say what is counted, as in {usd_per_day: 20} or {tokens_per_day: 1000000}")
        return value


class PerPerson(Allowance):
    messages_per_minute: Count | None = None


class Budget(Allowance):
    per_person: PerPerson | None = None

    @property
    def in_dollars(self) -> bool:
        return bool(self.usd_per_day or (self.per_person and self.per_person.usd_per_day))


def price_faults(budgets: Iterable[Budget | None], models: Iterable[ModelSettings | None]) -> list[str]:
    """A budget in dollars would count a model of unknown price as free."""
    if not any(budget and budget.in_dollars for budget in budgets):
        return []
    return [
        f"a budget in dollars needs the price of `{name}`, and litellm lists none. Give that model "
        "`price: {input: DOLLARS, output: DOLLARS}` for a million tokens, or use `tokens_per_day`"
        for name in dict.fromkeys(model.name for model in models if model and not has_price(model))
    ]
