"""Settings that refer to something by name. Each is checked as it is read, so that one pass finds every fault."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PlainValidator, ValidationInfo

from gateway.basics.addresses import ACCOUNT_NAME, Address
from gateway.basics.settings import suggest

_PERSON = re.compile(rf"({ACCOUNT_NAME}) ?: ?(user|role) ?: ?([^\s:/]+)", re.IGNORECASE)


@dataclass(frozen=True)
class IdShape:
    """What the ids of one account look like."""

    pattern: str = r"\S+"
    help: str = ""
    has_roles: bool = True


@dataclass(frozen=True)
class Names:
    """What a project defines. `tools` is None if a module failed to load, since any tool may then exist."""

    folder: Path
    accounts: Mapping[str, IdShape]
    people: Collection[str]
    groups: Collection[str]
    tools: Collection[str] | None
    guardrails: Collection[str] = ()

    def address(self, text: str) -> Address:
        address = Address.parse(text)
        ids = () if address.is_wildcard else (address.peer or address.chat, address.thread)
        return address._replace(account=self._account(address.account, *ids))

    def person(self, text: str) -> str:
        """`text` in its one spelling: a name from `people`, `account:user:ID` or `account:role:ID`."""
        text = " ".join(text.split())
        if name := _spelling(text, self.people):
            return name
        if not (match := _PERSON.fullmatch(text)):
            hint = suggest(text, self.people, "names under `people`")
            raise ValueError(f"`{text}` is not a person. {hint} Or write account:user:ID or account:role:ID")
        account, kind, id = self._account(match[1], match[3]), match[2].lower(), match[3]
        if kind == "role" and not self.accounts[account].has_roles:
            raise ValueError(f"`{account}` has no roles. List the people instead")
        return f"{account}:{kind}:{id}"

    def _account(self, written: str, *ids: str | None) -> str:
        if not (account := _spelling(written, self.accounts)):
            raise ValueError(f"there is no account `{written}`. {suggest(written, self.accounts, 'accounts')}")
        shape = self.accounts[account]
        for id in ids:
            if id and not re.fullmatch(shape.pattern, id):
                raise ValueError(f"`{id}` is not an id on `{account}`. {shape.help}")
        return account


def _spelling(written: str, known: Collection[str]) -> str | None:
    return written if written in known else next((name for name in known if name.lower() == written.lower()), None)


def is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def _names(info: ValidationInfo) -> Names | None:
    return info.context if isinstance(info.context, Names) else None


def _text(value: object) -> str:
    if isinstance(value, Mapping) and len(value) == 1:  # `slack: C012`, with a space, is a mapping to YAML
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
    names = _names(info)
    return names.person(_text(value)) if names else _text(value)


def _group(name: str, info: ValidationInfo) -> str:
    if not (names := _names(info)):
        return name
    if not (group := _spelling(name, names.groups)):
        raise ValueError(f"there is no group `{name}`. {suggest(name, names.groups, 'groups under `reviewers`')}")
    return group


def _tool_pattern(pattern: str, info: ValidationInfo) -> str:
    names = _names(info)
    if names and names.tools is not None and not any(fnmatchcase(tool, pattern) for tool in names.tools):
        raise ValueError(f"no tool is called `{pattern}`. {suggest(pattern, names.tools, 'tools in `tools.modules`')}")
    return pattern


def _path(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path):
        raise ValueError("write one path")
    names = _names(info)
    return (names.folder if names else Path.cwd()) / Path(value).expanduser()


ChannelAddress = Annotated[Address, PlainValidator(_address)]
Destination = Annotated[ChannelAddress, AfterValidator(_destination)]
PersonName = Annotated[str, PlainValidator(_person)]
GroupName = Annotated[str, AfterValidator(_group)]
ToolPattern = Annotated[str, AfterValidator(_tool_pattern)]
RelativePath = Annotated[Path, PlainValidator(_path)]
