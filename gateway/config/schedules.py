"""The keys of a seed's `schedules` and `webhooks`, and the times and time zones in them."""

import contextlib
import functools
import re
import zoneinfo
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, PlainValidator, SecretStr, model_validator

from gateway.core.addresses import Address
from gateway.core.names import Destination
from gateway.core.places import covering, place_of
from gateway.core.settings import Count, Duration, Many, Settings, is_off, is_on, lower, nearest

SHORTEST_EVERY = 2
GRACE = 3600
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@functools.lru_cache(maxsize=4096)
def _cron(written: str) -> str:
    line = _NICKNAMES.get(written.strip().lower()) or " ".join(written.split())
    try:
        if line.count(" ") != 4:
            raise CronSimError("it needs five fields")
        if next(CronSim(line, datetime(2000, 1, 1, tzinfo=UTC)), None) is None:
            raise CronSimError("that day never comes")
    except (CronSimError, ValueError, TypeError) as error:
        raise ValueError(
            f"`{written}` is no possible cron line: {str(error).lower()}. "
            'Write minute, hour, day, month and weekday, as in "0 9 * * 1-5"'
        ) from None
    return line


def parse_time(written: object) -> datetime:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(str(written).strip().upper())
        if 1970 < moment.year < 9000:
            return moment
    raise ValueError(f"`{written}` is not a date and time. Write one such as 2027-01-04T09:00")


def _not_too_often(seconds: float) -> float:
    if seconds < SHORTEST_EVERY:
        raise ValueError(f"this is too often. Write {SHORTEST_EVERY}s or more")
    return seconds


def _approve(written: object) -> bool | Literal["auto"]:
    if lower(written) == "auto":
        return "auto"
    if is_on(written) or is_off(written):
        return is_on(written)
    raise ValueError("write true, false or auto")


def _name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("write up to 64 letters, digits, - and _, such as daily-digest")
    return name


@functools.cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in zoneinfo.available_timezones()}


def _zone(name: str) -> str:
    if name.lower() in _zones():
        return _zones()[name.lower()]
    near = nearest(name, (zone for zone in _zones().values() if "/" in zone))
    raise ValueError(f"`{name}` is not a time zone. Write one such as {near or 'Europe/Berlin'}")


TimeZone = Annotated[str, AfterValidator(_zone)]
Cron = Annotated[str, AfterValidator(_cron)]
Every = Annotated[Duration, AfterValidator(_not_too_often)]
Approve = Annotated[bool | Literal["auto"], PlainValidator(_approve)]


class _Posting(Settings):
    never_empty = ("to",)

    name: Annotated[str, AfterValidator(_name)]
    """Its name. Renaming it makes a new one."""
    to: Many[Destination]
    """Where the post goes."""
    approve: Approve = "auto"
    """Whether reviewers see a draft. With `auto`, they do if untrusted content was read."""


class ScheduleSettings(_Posting):
    cron: Cron | None = None
    """Five cron fields, or a word such as `@daily`."""
    every: Every | None = None
    """An interval, in place of `cron`."""
    at: Annotated[datetime, PlainValidator(parse_time)] | None = None
    """One time, such as `2027-01-04T09:00`."""
    timezone: TimeZone | None = None
    """Its time zone. Unset, it is the gateway's."""
    prompt: str | None = None
    """What the model is asked."""
    text: str | None = None
    """Markdown to post as it is, in place of `prompt`."""
    grace: Duration = GRACE
    """How late a run may still start."""

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if [self.cron, self.every, self.at].count(None) != 2:
            raise ValueError('write exactly one of `cron`, `every` and `at`, such as cron: "0 9 * * 1-5"')
        if bool(self.prompt) == bool(self.text):
            raise ValueError("write either a `prompt` for the model, or a `text` to post as it is")
        if self.at and self.at.tzinfo and self.timezone:
            raise ValueError("`at` has an offset of its own. Remove that, or `timezone`")
        return self


class WebhookSettings(_Posting):
    secret: SecretStr
    """The sender's bearer token, or the key of its `X-Hub-Signature-256`."""
    prompt: str
    """What the model is asked."""
    max_per_minute: Count = 60
    """The most deliveries that are accepted."""


def tenants_among(to: Sequence[Address], tenant_of: Callable[[Sequence[Address]], str | None]) -> dict[str, Address]:
    """Each tenant that one of these destinations belongs to, with one such destination."""
    found = ((tenant_of(covering(address.account, place_of(address))), address) for address in reversed(to))
    return {tenant: address for tenant, address in found if tenant}
