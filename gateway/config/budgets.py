"""The keys of a budget, on the gateway, a tenant or a seed, and the limits on strangers."""

from typing import Annotated

from pydantic import Field, model_validator

from gateway.core.settings import Count, OrOff, Settings


class DailyLimits(Settings):
    usd_per_day: Annotated[float, Field(gt=0)] | None = None
    """Dollars from midnight to midnight."""
    tokens_per_day: Count | None = None
    """Tokens read and written in a day."""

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
    """Messages in a minute."""


class Budget(DailyLimits):
    per_person: PerPerson | None = None
    """Limits for each person."""

    @property
    def in_dollars(self) -> bool:
        return bool(self.usd_per_day or (self.per_person and self.per_person.usd_per_day))


class Strangers(Settings):
    """The limits on each person whom only `allow: everyone` admits."""

    tokens_per_day: OrOff[Count] = 500_000
    """Tokens across all seeds. A daily `budget.per_person` replaces the default."""
    open_requests: OrOff[Count] = 10
    """How many of their calls may wait for approval."""
