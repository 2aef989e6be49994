"""The keys of gateway.yaml."""

import re
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PlainValidator, SecretStr

from gateway.config.budgets import Budget, Strangers
from gateway.config.builtin_tools import BuiltInToolKeys
from gateway.config.mcp import McpServers
from gateway.config.memory import AUTO, ChromaServer, EmbeddingModel, Embeddings
from gateway.config.posting import PostingLimits
from gateway.config.schedules import TimeZone
from gateway.core.addresses import LOOPBACK, Address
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
    """The format of the log."""
    traces: OrOff[Annotated[str, AfterValidator(_collector)]] = None
    """The address of an OTLP collector over HTTP. It needs the `otel` extra."""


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
    """The bearer token, of at least 16 characters."""
    seeds: Many[str] = ()
    """The seeds that it may call."""
    metrics: bool = False
    """Whether it may read `/metrics`."""


def _plainly_named(keys: dict[str, ApiKey]) -> dict[str, ApiKey]:
    for name in keys:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name):
            raise ValueError(f"`{name}` cannot name a key. Use up to 32 letters, digits, _ and -")
    return keys


def _issuer(written: str) -> str:
    url = urlsplit(written)
    if not (url.hostname and (url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK))):
        raise ValueError("write the provider's https:// address, such as https://accounts.google.com")
    return written.removesuffix("/.well-known/openid-configuration")


class Login(Settings):
    """An OpenID Connect provider, at which people sign in to the console."""

    issuer: Annotated[str, AfterValidator(_issuer)]
    """The provider's address."""
    client_id: str
    """The console's id at the provider."""
    client_secret: SecretStr
    """The secret of that client."""


class Http(Settings):
    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    """The address to listen on."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8321
    """The port to listen on."""
    token: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    """The operator's token for the console. Unset, it is random."""
    public_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    """The address at which people and platforms reach the gateway."""
    keys: Annotated[dict[str, ApiKey], AfterValidator(_plainly_named)] = {}
    """The keys of the HTTP API, by name."""
    login: Login | None = None
    """Lets people sign in to the console at an OpenID Connect provider."""
    admins: Many[PersonName] = ()
    """The people and roles who may do all that the token may."""
    auditors: Many[PersonName] = ()
    """The people and roles who may read the audit chain and usage, without people's text."""


class Escalation(Settings):
    after: Duration
    """How long the first group has to itself."""
    to: GroupName
    """The group that then gets the card too."""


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
    """Where cards go. `here` is the conversation that asked."""
    approvers: Many[Annotated[PersonName, or_word(REQUESTER)]]
    """The people or roles who may vote. `requester` is whoever asked."""
    quorum: Count = 1
    """How many people must approve."""
    self_approval: bool | None = None
    """Whether the requester's vote counts. Unset, it counts only at a quorum of 1."""
    timeout: Duration = 24 * 3600
    """When a request expires, so that nothing runs."""
    grants: OrOff[Grants] = None
    """Adds "Allow for…" buttons: a duration, `task`, or both."""
    escalate: Escalation | None = None
    """Brings in a second group."""
    notify: bool = False
    """Whether a card mentions its approvers."""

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
    """The tenant's rooms."""
    rules: Many[Rule] = ()
    """Rules that replace the gateway's there."""
    reviewers: GroupName | None = None
    """The group that decides there."""
    budget: Budget | None = None
    """Daily limits for those rooms."""

    def overlaps(self, places: Collection[Address]) -> bool:
        return any(channel.overlaps(place) for channel in self.channels for place in places)


class Tools(BuiltInToolKeys):
    modules: Many[str] = ()
    """Files or import paths that hold `@tool` functions and guardrails."""
    mcp: McpServers = {}
    """MCP servers, by name."""


class GatewayFile(Settings):
    """The contents of gateway.yaml. Each of `accounts` is read by its own platform's settings."""

    model: ModelSettings | None = None
    """The model of seeds that name none.
    Unset, it is a provider whose key is set, else Ollama, else the embedded model."""
    embeddings: Embeddings = EmbeddingModel(name=AUTO)
    """The model for searching by meaning: `auto`, `local`, `local/FOLDER` or a provider's."""
    chroma: ChromaServer | None = None
    """The address of a Chroma server. Unset, vectors are kept in `data_dir`."""
    seeds: Annotated[Many[str], Field(min_length=1)] = ("seeds",)
    """The seeds' files or folders."""
    data_dir: RelativePath = Field(Path(".seedgate"), validate_default=True)
    """The folder for the SQLite database and the signing key."""
    database: Annotated[SecretStr, AfterValidator(_postgres)] | None = None
    """A `postgresql://` address, to use in place of SQLite."""
    http: OrOff[Http] = Http()
    """The server for the console, webhooks and the API."""
    timezone: TimeZone = "UTC"
    """The time zone of cards, budgets and the model's clock."""
    shutdown_grace: Duration = 10
    """How long running tools may take after SIGTERM."""
    accounts: dict[str, Any] = {}
    """The bots, by name. Each needs a `platform`, unless it is named after one."""
    people: dict[str, Many[UserId]] = {}
    """One name for each person's ids on several accounts."""
    reviewers: dict[str, Group] = {}
    """The groups that decide requests. Unset, you decide, in the console or after `/pair`."""
    alerts: Many[Destination] = ()
    """Where failures are reported. Unset, they go to the reviewers' channels."""
    tools: Tools = Tools()
    """Where tools come from."""
    skills: Many[str] = ()
    """Folders of skills."""
    rules: Many[Rule] = ()
    """Rules for every seed. A seed's own can only be stricter."""
    budget: Budget | None = None
    """Daily limits for all seeds together."""
    tenants: dict[str, Tenant] = {}
    """Other settings for some rooms, such as one customer's."""
    strangers: Strangers = Strangers()
    """Limits on each person whom only `allow: everyone` admits."""
    posting: PostingLimits = PostingLimits()
    """Limits on autonomous posts."""
    wording: dict[str, str] = {}
    """Your own texts for notices, by key."""
    retention: OrOff[Duration] = None
    """How long people's text is kept. Unset, it is kept for ever."""
    telemetry: Telemetry = Telemetry()
    """Logs and traces."""
