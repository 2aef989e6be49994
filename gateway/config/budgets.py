"""The keys of a budget, on the gateway, a tenant or a seed, and the limits on strangers."""

from typing import Annotated

from pydantic import Field, model_validator

from gateway.core.settings import Count, OrOff, Settings


class DailyLimits(Settings):
    usd_per_day: Annotated[float, Field(gt=0)] | None = None
    tokens_per_day: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_no_bare_amount(cls, value: object) -> object:
        if isinstance(value, str | int | float):
            raise ValueError("say what is counted, as in {usd_per_day: 20} or {tokens_per_day: 1000000}")
        return value

    @property
    def is_daily(self) -> bool:
        return bool(self.usd_per_day or self.tokens_per_day)


class PerPerson(DailyLimits):
    messages_per_minute: Count | None = None


class Budget(DailyLimits):
    per_person: PerPerson | None = None

    @property
    def in_dollars(self) -> bool:
        return bool(self.usd_per_day or (self.per_person and self.per_person.usd_per_day))


class Strangers(Settings):
    """The limits on each person whom only `allow: everyone` admits."""

    tokens_per_day: OrOff[Count] = 500_000
    open_requests: OrOff[Count] = 10
