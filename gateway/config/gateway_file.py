"""The keys of gateway.yaml."""

import difflib
import re
import zoneinfo
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from gateway.basics.names import ChannelAddress, Destination, GroupName, PersonName, RelativePath
from gateway.basics.settings import Count, Duration, Many, OrOff, Settings, is_off
from gateway.guard.rules import Rule
from gateway.models.settings import ModelSettings


def _zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() in zones:
        return zones[name.lower()]
    near = difflib.get_close_matches(name.lower(), zones, n=1)
    raise ValueError(f"`{name}` is not a time zone. Write one such as {zones[near[0]] if near else 'Europe/Berlin'}")


def _postgres(url: SecretStr) -> SecretStr:
    if not re.match(r"postgres(ql)?://", url.get_secret_value()):
        raise ValueError("write a postgresql:// address, or leave it empty for SQLite in `data_dir`")
    return url


def _one_user(person: str) -> str:
    if ":user:" not in person:
        raise ValueError(f"`{person}` is not one user. Write account:user:ID")
    return person


def _long_enough(token: SecretStr) -> SecretStr:
    if len(token.get_secret_value()) < 16:
        raise ValueError(
            "this token is too easy to guess. Use at least 16 characters, or remove it to get a random one"
        )
    return token


class Http(Settings):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8321
    token: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    public_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None


class Escalation(Settings):
    after: Duration
    to: GroupName


class Group(Settings):
    """A group of reviewers."""

    never_empty = ("channels", "approvers")

    channels: Many[Destination]
    approvers: Many[PersonName]
    quorum: Count = 1
    self_approval: bool | None = None
    timeout: Duration = 24 * 3600
    grants: OrOff[Duration] = None
    escalate: Escalation | None = None


class Tenant(Settings):
    never_empty = ("channels",)

    channels: Many[ChannelAddress]
    rules: Many[Rule] = ()
    reviewers: GroupName | None = None


class Tools(Settings):
    modules: Many[str] = ()


class GatewayFile(Settings):
    """Each of `accounts` is read by its own platform's settings."""

    model: ModelSettings | None = None
    embeddings: Annotated[Literal["off"], BeforeValidator(lambda value: "off" if is_off(value) else value)] = "off"
    seeds: Many[str] = ("seeds",)
    data_dir: RelativePath = Field(Path(".seedgate"), validate_default=True)
    database: Annotated[SecretStr, AfterValidator(_postgres)] | None = None
    http: OrOff[Http] = Http()
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"
    shutdown_grace: Duration = 10
    accounts: dict[str, Any] = {}
    people: dict[str, Many[Annotated[PersonName, AfterValidator(_one_user)]]] = {}
    reviewers: dict[str, Group] = {}
    alerts: Many[Destination] = ()
    tools: Tools = Tools()
    rules: Many[Rule] = ()
    tenants: dict[str, Tenant] = {}
