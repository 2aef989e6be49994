"""The keys of `tools.mcp`, and what can be said of a server's tools without starting it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, GetPydanticSchema, SecretStr, ValidationInfo, WrapValidator, model_validator
from yarl import URL

from gateway.core.names import Names, RelativePath, could_be_remote, locate
from gateway.core.secrets import passwords_in, secrets_in
from gateway.core.settings import AnyCase, Many, Settings, is_off, is_on
from gateway.core.tool.definition import Tool
from gateway.security.guard.rules import Rule

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LOGIN_PORT = 8322  # where a browser returns to `seedgate mcp login`, if that has to be known beforehand

# Masking the value of TZ or NODE_ENV would cut an ordinary word out of every chat.
_PLAIN_VARIABLE = re.compile(r"(?:^|_)(?:PATH|DIR|HOME|TZ|TIMEZONE|LANG|ENV|LEVEL|REGION)$|^LC_")


def _split_up(command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    folder = info.context.folder if isinstance(info.context, Names) else Path()
    if command and " " in command[0] and not locate(folder, command[0]).exists():
        raise ValueError("no shell reads this. Write a list of the program and its arguments: [npx, -y, NAME]")
    return command


def _variables(env: dict[str, SecretStr | None]) -> dict[str, SecretStr | None]:
    if any("=" in name or not name for name in env):
        raise ValueError("write each variable as `NAME: value`")
    return env


def _headers(headers: dict[str, SecretStr | None]) -> dict[str, SecretStr | None]:
    if not all(re.fullmatch(r"[\w-]+", name, re.ASCII) for name in headers):
        raise ValueError("write each header as `Name: value`, with letters, digits and hyphens in its name")
    if not all(value.isascii() and value.isprintable() for value in revealed(headers).values()):
        raise ValueError("a header's value has to be one line of ASCII text")
    return headers


def is_secure(url: str) -> bool:
    """Whether OAuth may use it."""
    return url.startswith("https://") or URL(url).host in LOOPBACK


def _scopes(written: tuple[str, ...]) -> tuple[str, ...]:
    """Vendors print them as one line, with spaces or commas between."""
    scopes = tuple(" ".join(written).replace(",", " ").split())
    if not all(re.fullmatch(r"[!#-\[\]-~]+", scope) for scope in scopes):
        raise ValueError("a scope is plain ASCII, with no quote or backslash")
    return scopes


def _folder(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (Path's own can raise)
        raise ValueError("this is not a folder. Write `true`, or a list of folders that exist")
    return path


_Folders = Many[Annotated[RelativePath, AfterValidator(_folder)]]
_OrSwitch = WrapValidator(
    lambda value, read: is_on(value) if is_on(value) or is_off(value) else read(value),
    json_schema_input_type=bool | str | list[str],
)


class McpServer(Settings):
    command: Annotated[Many[str], AfterValidator(_split_up)] = ()
    """The program and its arguments. It starts in the project's folder, with no shell."""
    env: Annotated[dict[str, SecretStr | None], AfterValidator(_variables)] = {}
    """Variables for that program, which inherits only a few such as `PATH`."""
    url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    """A streamable HTTP endpoint, in place of `command`."""
    headers: Annotated[dict[str, SecretStr | None], AfterValidator(_headers)] = {}
    """Headers for each request to `url`."""
    auth: Annotated[Literal["person", "shared"], AnyCase] | None = None
    """Uses OAuth, with each requester's own account or with the one of `seedgate mcp login`."""
    client_id: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None = None
    """An OAuth client that you have registered, for a server that registers none by itself."""
    client_secret: SecretStr | None = None
    """That client's secret, if it has one."""
    scopes: Annotated[Many[str], AfterValidator(_scopes)] = ()
    """The OAuth scopes to ask for, in place of those that the server suggests."""
    issuer: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    """The authorization server, in place of the one that the server names."""
    read_only: Many[str] = ()
    """The tools that change nothing, by name or glob."""
    open_world: bool | None = None
    """Whether its tools reach outside your own systems."""
    trusted: bool = False
    """Believes the server's own hints, and takes changed tools unreviewed."""
    sandbox: Annotated[tuple[Path, ...] | bool, GetPydanticSchema(lambda _, schema: schema(_Folders)), _OrSwitch] = (
        False
    )
    """Sandboxes the program. It may write in the workspace, or in the folders listed."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("write either `command`, to start the server, or `url`, to reach one that runs")
        if self.url and self.env:
            raise ValueError("`env` cannot reach a server at a `url`. Use `headers`")
        if self.command and self.headers:
            raise ValueError("`headers` cannot reach a server that a `command` starts. Use `env`")
        if self.url and self.is_sandboxed:
            raise ValueError("`sandbox` cannot hold a server at a `url`. Remove it")
        return self

    @model_validator(mode="after")
    def _fit_for_oauth(self) -> Self:
        if not self.auth:
            if idle := [name for name in ("client_id", "client_secret", "scopes", "issuer") if getattr(self, name)]:
                raise ValueError(f"`{idle[0]}` is for OAuth. Add `auth: person` or `auth: shared`")
            return self
        if not self.url:
            raise ValueError("`auth` is for a server at a `url`. Give one that a `command` starts its key in `env`")
        if not all(is_secure(url) for url in (self.url, self.issuer) if url):
            raise ValueError("OAuth needs https://, except on this machine")
        if "authorization" in map(str.lower, self.headers):
            raise ValueError("`auth` sends its own Authorization header. Remove one of the two")
        if self.client_secret and not self.client_id:
            raise ValueError("`client_secret` needs its `client_id`")
        return self

    @property
    def is_sandboxed(self) -> bool:
        return self.sandbox is not False

    @property
    def secrets(self) -> list[str]:
        env, url = revealed(self.env), self.url or ""
        return [
            *(value for name, value in env.items() if not _PLAIN_VARIABLE.search(name)),
            *(value.split(" ", 1)[-1] for value in revealed(self.headers).values()),  # without `Bearer`
            *revealed({"client_secret": self.client_secret}).values(),
            *secrets_in(env),
            *passwords_in(" ".join((url, *self.command))),
        ]


def revealed(values: Mapping[str, SecretStr | None]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in values.items() if value}


def _named_like_tools(servers: dict[str, McpServer]) -> dict[str, McpServer]:
    for name in servers:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name):
            raise ValueError(f"`{name}` cannot begin a tool's name. Use up to 32 letters, digits, _ and -")
    return servers


McpServers = Annotated[dict[str, McpServer], AfterValidator(_named_like_tools)]


def servers_named(patterns: Collection[str], servers: Collection[str]) -> list[str]:
    """Those whose tools these names or globs could match."""
    return [server for server in servers if any(could_be_remote(pattern, server) for pattern in patterns)]


def servers_covered(rule: Rule, servers: Collection[str]) -> list[str]:
    """Those whose tools the rule could cover. A tool's category is its server's name."""
    return [server for server in servers_named(rule.patterns, servers) if rule.category in (None, server.lower())]


def left_to_servers(
    rules: Sequence[Rule], fault_at: Sequence[str | int], tools: Sequence[Tool], servers: Collection[str]
) -> bool:
    """Whether what looks like a rule's fault may be none once these servers have listed their tools."""
    rule = rules[int(fault_at[0])]
    match fault_at[1:]:
        case ["tool", int(entry)]:
            patterns: Sequence[str] = [rule.tool[entry]]
        case [] | ["when" | "allow_untrusted", _]:
            patterns = rule.patterns
        case _:
            return False
    unknown = tuple(set(patterns) - {tool.name for tool in tools})
    return bool(unknown and servers_covered(rule.model_copy(update={"tool": unknown}), servers))
