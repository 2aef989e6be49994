"""Settings that refer to something by name. Each is checked as it is read, so that one pass finds every fault."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PlainValidator, ValidationInfo

from gateway.core.addresses import ACCOUNT_NAME, CONSOLE, ID, KEY, PROGRAM, Address
from gateway.core.settings import nearest, one_name, suggest

EMAIL = r"[^\s:/@]+@[\w.-]+"

_BY_PROVIDER = re.compile(rf"{CONSOLE} ?: ?(?:user ?: ?({EMAIL})|role ?: ?(.+))", re.IGNORECASE)
_PERSON = re.compile(rf"({ACCOUNT_NAME}) ?: ?(user|role) ?: ?({ID})", re.IGNORECASE)
_KEY = re.compile(rf"{KEY} ?: ?([^:]+)", re.IGNORECASE)


@dataclass(frozen=True)
class IdShape:
    """What the ids of one account look like."""

    pattern: str = r"\S+"
    help: str = ""
    has_roles: bool = True


@dataclass(frozen=True)
class Names:
    """What a project defines. Any name may exist in a section that is `unread`, and any tool if `tools` is None."""

    folder: Path
    accounts: Mapping[str, IdShape]
    people: Collection[str]
    groups: Collection[str]
    tools: Collection[str] | None
    guardrails: Collection[str] = ()
    unread: Collection[str] = ()
    servers: Collection[str] = ()
    skills: Collection[str] = ()
    broken_skills: Collection[str] = ()  # for each, a sentence with the cause
    built_ins: Collection[str] = ()
    checks_models: bool = True
    keys: Collection[str] = ()

    def address(self, text: str) -> Address:
        address = Address.parse(text)
        ids = () if address.is_wildcard else (address.peer or address.chat, address.thread)
        return address._replace(account=self._account(address.account, *ids))

    def person(self, text: str) -> str:
        """`text` in its one spelling: a name from `people`, `account:user:ID`, `account:role:ID` or `key:NAME`."""
        text = " ".join(text.split())
        if name := _spelling(text, self.people):
            return name
        if key := _KEY.fullmatch(text):
            if not (name := _spelling(key[1], self.keys)):
                raise ValueError(f"there is no key `{key[1]}`. {suggest(key[1], self.keys, 'keys under `http.keys`')}")
            return f"{KEY}:{name}"
        if claimed := _BY_PROVIDER.fullmatch(text):
            return f"{CONSOLE}:user:{claimed[1].lower()}" if claimed[1] else f"{CONSOLE}:role:{claimed[2]}"
        if not (match := _PERSON.fullmatch(text)):
            if "people" in self.unread:
                return text
            if text.lower() == "everyone":
                raise ValueError("only `allow` takes `everyone`. Name the people, or a role as account:role:ID")
            hint = suggest(text, self.people, "names under `people`")
            raise ValueError(f"`{text}` is not a person. {hint} Or write account:user:ID or account:role:ID")
        if (match[1], match[2]) == (PROGRAM, "user"):
            return f"{PROGRAM}:user:{match[3]}"
        account, kind, id = self._account(match[1], match[3]), match[2].lower(), match[3]
        if kind == "role" and not self.accounts.get(account, IdShape()).has_roles:
            raise ValueError(f"`{account}` has no roles. List the people instead")
        return f"{account}:{kind}:{id}"

    def _account(self, written: str, *ids: str | None) -> str:
        if not (account := _spelling(written, self.accounts)):
            if "accounts" in self.unread:
                return written
            raise ValueError(f"there is no account `{written}`. {suggest(written, self.accounts, 'accounts')}")
        shape = self.accounts[account]
        for id in ids:
            if id and not re.fullmatch(shape.pattern, id):
                raise ValueError(f"`{id}` is not an id on `{account}`. {shape.help}")
        return account


def _spelling(written: str, known: Collection[str]) -> str | None:
    return written if written in known else next((name for name in known if name.lower() == written.lower()), None)


def locate(folder: Path, written: str) -> Path:
    return folder / os.path.expanduser(written)  # noqa: PTH111 (Path's own raises for an unknown user)


def is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def is_run(requester: str) -> bool:
    return re.fullmatch(r"(schedule|webhook|posting):[^:]+", requester) is not None


def is_key(requester: str) -> bool:
    return _KEY.fullmatch(requester) is not None


def could_be_remote(pattern: str, server: str) -> bool:
    """Whether a name or glob could match a tool of this MCP server, whatever tools it has."""
    fixed, prefix = re.split(r"[*?\[]", pattern)[0], f"{server}_"
    return fixed.startswith(prefix) or (is_glob(pattern) and prefix.startswith(fixed))


def _names(info: ValidationInfo) -> Names | None:
    return info.context if isinstance(info.context, Names) else None


def _text(value: object) -> str:
    if isinstance(value, Mapping) and len(value) == 1:  # `work: C012`, with a space, is a mapping to YAML
        ((key, item),) = value.items()
        return f"{key}:{_text(item)}"
    return str(value)


def _address(value: object, info: ValidationInfo) -> Address:
    names = _names(info)
    return names.address(_text(value)) if names else Address.parse(_text(value))


def _destination(address: Address) -> Address:
    if address.is_wildcard:
        raise ValueError(f"nothing can be posted to `{address}`. Write account:ID or account:user:ID")
    return address


def _person(value: object, info: ValidationInfo) -> str:
    if is_key(_text(value)):
        raise ValueError("a key neither votes nor chats. Only a rule's `requesters` takes one")
    names = _names(info)
    return names.person(_text(value)) if names else _text(value)


def _requester(value: object, info: ValidationInfo) -> str:
    names, text = _names(info), _text(value)
    return names.person(text) if names and not is_run(text) else text


def _user(value: object, info: ValidationInfo) -> str:
    if not (match := _PERSON.fullmatch(" ".join(_text(value).split()))) or match[2].lower() != "user":
        raise ValueError(f"`{_text(value)}` is not one user. Write account:user:ID, as /whoami shows it")
    return _person(value, info)


def _group(name: str, info: ValidationInfo) -> str:
    if not (names := _names(info)) or "reviewers" in names.unread:
        return name
    if not (group := _spelling(name, names.groups)):
        raise ValueError(f"there is no group `{name}`. {suggest(name, names.groups, 'groups under `reviewers`')}")
    return group


def _tool_pattern(pattern: str, info: ValidationInfo) -> str:
    names = _names(info)
    if names and any(could_be_remote(pattern, server) for server in names.servers):
        return one_name(pattern)  # the rest is checked on connecting
    if names and names.tools is not None and not any(fnmatchcase(tool, pattern) for tool in names.tools):
        raise ValueError(f"no tool is called `{pattern}`. {_instead_of_tool(pattern, names)}")
    return pattern


def _instead_of_tool(pattern: str, names: Names) -> str:
    """A built-in has to be very close, or a `refund` that lacks its decorator would be taken for `remind`."""
    own = [tool for tool in names.tools or () if tool not in names.built_ins]
    if "," in pattern or nearest(pattern, own):
        return suggest(pattern, own, "tools")
    if near := nearest(pattern, names.built_ins, likeness=0.8):
        return f"Did you mean `{near}`?"
    advice = [suggest(pattern, own, "tools in `tools.modules`"), "A function there needs @tool above it."]
    if not own:
        advice.append("List its file in gateway.yaml, as in `tools: {modules: [tools.py]}`.")
    if server := next(iter(names.servers), None):
        advice.append(f"An MCP tool has its server's name in front, as in `{server}_{pattern}`.")
    return " ".join(advice)


def _path(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path):
        raise ValueError("write one path")
    names = _names(info)
    return locate(names.folder if names else Path.cwd(), str(value))


ChannelAddress = Annotated[Address, PlainValidator(_address)]
Destination = Annotated[ChannelAddress, AfterValidator(_destination)]
PersonName = Annotated[str, PlainValidator(_person)]
RequesterName = Annotated[str, PlainValidator(_requester)]
UserId = Annotated[str, PlainValidator(_user)]
GroupName = Annotated[str, AfterValidator(_group)]
ToolPattern = Annotated[str, AfterValidator(_tool_pattern)]
RelativePath = Annotated[Path, PlainValidator(_path)]
