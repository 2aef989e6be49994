"""The keys of gateway.yaml."""

import re
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PlainValidator, SecretStr

from gateway.config.budgets import Budget, Strangers
from gateway.config.builtin_tools import BuiltInToolKeys
from gateway.config.mcp import McpServers
from gateway.config.memory import AUTO, ChromaServer, EmbeddingModel, Embeddings
from gateway.config.posting import PostingLimits
from gateway.config.schedules import TimeZone
from gateway.core.addresses import Address
from gateway.core.clock import parse_duration
from gateway.core.names import ChannelAddress, Destination, GroupName, PersonName, RelativePath, UserId
from gateway.core.settings import AnyCase, Count, Duration, Many, OrOff, Settings, lower, or_word
from gateway.llm.client.settings import ModelSettings
from gateway.security.guard.rules import Rule

HERE = "here"
REQUESTER = "requester"
TASK = "task"


def _collector(address: str) -> str:
    if not address.startswith(("http://", "https://")):
        raise ValueError("write the address of a collector that takes OTLP over HTTP, such as http://127.0.0.1:4318")
    try:
        installed = find_spec("opentelemetry.exporter.otlp.proto.http")
    except ModuleNotFoundError:
        installed = None
    if not installed:
        raise ValueError("traces need Seedgate's `otel` extra: pip install '.[otel]'")
    return address


class Telemetry(Settings):
    logs: Annotated[Literal["text", "json"], AnyCase] = "text"
    traces: OrOff[Annotated[str, AfterValidator(_collector)]] = None


def _postgres(url: SecretStr) -> SecretStr:
    if not re.match(r"postgres(ql)?://", url.get_secret_value()):
        raise ValueError("write a postgresql:// address, or leave it empty for SQLite in `data_dir`")
    return url


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*", host):
        raise ValueError("write a name or an IP address alone, such as 127.0.0.1. The port has its own key")
    return host


def _long_enough(token: SecretStr) -> SecretStr:
    if len(token.get_secret_value()) < 16:
        raise ValueError(
            "this token is too easy to guess. Use at least 16 characters, or remove it to get a random one"
        )
    return token


def _fit_for_a_header(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]{16,}", key.get_secret_value()):
        raise ValueError("a key needs at least 16 ASCII characters, and no space. `openssl rand -hex 32` makes one")
    return key


class ApiKey(Settings):
    """A key of the HTTP API, and the seeds that it opens."""

    never_empty = ("seeds",)

    key: Annotated[SecretStr, AfterValidator(_fit_for_a_header)]
    seeds: Many[str]


def _plainly_named(keys: dict[str, ApiKey]) -> dict[str, ApiKey]:
    for name in keys:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name):
            raise ValueError(f"`{name}` cannot name a key. Use up to 32 letters, digits, _ and -")
    return keys


class Http(Settings):
    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8321
    token: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    public_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    keys: Annotated[dict[str, ApiKey], AfterValidator(_plainly_named)] = {}


class Escalation(Settings):
    after: Duration
    to: GroupName


def _grant(value: object) -> str | float:
    try:
        return TASK if lower(value) == TASK else parse_duration(value)
    except ValueError as error:
        raise ValueError(f"{str(error).rstrip('.')}. Or write `task`, or both as [task, 1h]") from None


def _one_duration(grants: tuple[str | float, ...]) -> tuple[str | float, ...]:
    if len(set(grants) - {TASK}) > 1:
        raise ValueError("a card offers one length of time. Keep one, as in [task, 1h]")
    return grants


Grants = Annotated[Many[Annotated[str | float, PlainValidator(_grant)]], AfterValidator(_one_duration)]


class Group(Settings):
    """A group of reviewers. `addresses` and `people` leave out `here` and `requester`."""

    never_empty = ("channels", "approvers")

    channels: Many[Annotated[Destination, or_word(HERE)]]
    approvers: Many[Annotated[PersonName, or_word(REQUESTER)]]
    quorum: Count = 1
    self_approval: bool | None = None
    timeout: Duration = 24 * 3600
    grants: OrOff[Grants] = None
    escalate: Escalation | None = None
    notify: bool = False

    @property
    def addresses(self) -> list[Address]:
        return [channel for channel in self.channels if isinstance(channel, Address)]

    @property
    def people(self) -> list[str]:
        return [person for person in self.approvers if person != REQUESTER]

    @property
    def asks_here(self) -> bool:
        return len(self.addresses) < len(self.channels)

    @property
    def asks_requester(self) -> bool:
        return REQUESTER in self.approvers

    @property
    def grants_tasks(self) -> bool:
        return TASK in (self.grants or ())

    @property
    def grant_seconds(self) -> float | None:
        return next((grant for grant in self.grants or () if not isinstance(grant, str)), None)


class Tenant(Settings):
    never_empty = ("channels",)

    channels: Many[ChannelAddress]
    rules: Many[Rule] = ()
    reviewers: GroupName | None = None
    budget: Budget | None = None

    def overlaps(self, places: Collection[Address]) -> bool:
        return any(channel.overlaps(place) for channel in self.channels for place in places)


class Tools(BuiltInToolKeys):
    modules: Many[str] = ()
    mcp: McpServers = {}


class GatewayFile(Settings):
    """The contents of gateway.yaml. Each of `accounts` is read by its own platform's settings."""

    model: ModelSettings | None = None
    embeddings: Embeddings = EmbeddingModel(name=AUTO)
    chroma: ChromaServer | None = None
    seeds: Annotated[Many[str], Field(min_length=1)] = ("seeds",)
    data_dir: RelativePath = Field(Path(".seedgate"), validate_default=True)
    database: Annotated[SecretStr, AfterValidator(_postgres)] | None = None
    http: OrOff[Http] = Http()
    timezone: TimeZone = "UTC"
    shutdown_grace: Duration = 10
    accounts: dict[str, Any] = {}
    people: dict[str, Many[UserId]] = {}
    reviewers: dict[str, Group] = {}
    alerts: Many[Destination] = ()
    tools: Tools = Tools()
    skills: Many[str] = ()
    rules: Many[Rule] = ()
    tenants: dict[str, Tenant] = {}
    budget: Budget | None = None
    strangers: Strangers = Strangers()
    posting: PostingLimits = PostingLimits()
    wording: dict[str, str] = {}
    retention: OrOff[Duration] = None
    telemetry: Telemetry = Telemetry()
