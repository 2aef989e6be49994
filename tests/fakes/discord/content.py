"""Limits on messages, modals and commands, and what a message shows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import markdown
from ..records import Button, Json
from .errors import check_length, invalid, refuse

if TYPE_CHECKING:
    from .service import Discord

EPHEMERAL = 1 << 6
ROW, BUTTON, TEXT_INPUT, LABEL = 1, 2, 4, 18

_TOKEN = re.compile(r"<(@!?|@&|#)(\d+)>|@(?:everyone|here)")


def walk(components: list[Json] | None, path: str = "components") -> Iterator[tuple[Json, str]]:
    for index, component in enumerate(components or []):
        here = f"{path}.{index}"
        yield component, here
        yield from walk(component.get("components"), f"{here}.components")
        if "component" in component:
            yield component["component"], f"{here}.component"


def _check_components(components: list[Json]) -> None:
    seen: set[str] = set()
    for number, (component, path) in enumerate(walk(components), 1):
        component.setdefault("id", number)
        kind, custom_id = component["type"], component.get("custom_id")
        if kind == ROW:
            check_length(component.get("components"), f"{path}.components", 5, 1)
        elif kind == BUTTON:
            check_length(component.get("label"), f"{path}.label", 80, 1)
            check_length(custom_id, f"{path}.custom_id", 100, 1)
        elif kind in (TEXT_INPUT, LABEL):
            check_length(component.get("label"), f"{path}.label", 45)
            check_length(component.get("value"), f"{path}.value", 4000)
        check_length(custom_id, f"{path}.custom_id", 100)
        if custom_id in seen:
            text = "Component custom id cannot be duplicated"
            raise invalid(f"{path}.custom_id", "COMPONENT_CUSTOM_ID_DUPLICATED", text)
        if custom_id:
            seen.add(custom_id)


def check_message(raw: Json, has_files: bool) -> None:
    check_length(raw["content"], "content", 2000)
    check_length(raw["components"], "components", 5)
    if any(component["type"] != ROW for component in raw["components"]):
        raise invalid("components", "UNION_TYPE_CHOICES", 'Value of field "type" must be one of (1,).')
    _check_components(raw["components"])
    if not (raw["content"].strip() or raw["components"] or has_files):
        raise refuse(400, 50006, "Cannot send an empty message")


def check_modal(modal: Json) -> None:
    check_length(modal.get("title"), "data.title", 45, 1)
    check_length(modal.get("custom_id"), "data.custom_id", 100, 1)
    check_length(modal.get("components"), "data.components", 5, 1)
    _check_components(modal["components"])


def check_command(command: Json, path: str) -> None:
    check_length(command.get("name"), f"{path}.name", 32, 1)
    if not re.fullmatch(r"[\w-]+", command["name"]) or command["name"] != command["name"].lower():
        raise invalid(f"{path}.name", "APPLICATION_COMMAND_INVALID_NAME", "Command name is invalid")
    check_length(command.get("description"), f"{path}.description", 100, 1)
    check_length(command.get("options"), f"{path}.options", 25)
    for index, option in enumerate(command.get("options") or []):
        check_command(option, f"{path}.options.{index}")


def visible_text(discord: Discord, raw: Json) -> str:
    def resolve(match: re.Match[str]) -> str:
        name = match[2] and discord.name_of(match[2])
        return f"{match[1][0]}{name}" if name else match[0]

    return markdown.visible(raw["content"], lambda prose: _TOKEN.sub(resolve, prose))


def buttons_of(raw: Json) -> list[Button]:
    return [Button(c["label"], c["custom_id"], c) for c, _ in walk(raw["components"]) if c["type"] == BUTTON]


def mentions_of(raw: Json, allowed: Json) -> tuple[list[str], list[str], bool]:
    """The user ids, role ids and @everyone that get through `allowed_mentions`."""
    parse = allowed.get("parse") or []
    for kind in ("users", "roles"):
        if kind in parse and allowed.get(kind):
            text = f'parse:["{kind}"] and {kind}: [ids...] are mutually exclusive.'
            raise invalid("allowed_mentions", "MESSAGE_ALLOWED_MENTIONS_PARSE_EXCLUSIVE", text)
    found: list[tuple[str, str]] = []

    def collect(prose: str) -> str:
        found.extend(_TOKEN.findall(prose))
        return ""

    markdown.visible(raw["content"], collect)

    def passing(kind: str, *sigils: str) -> list[str]:
        listed = set(map(str, allowed.get(kind) or []))
        return [target for sigil, target in found if sigil in sigils and (kind in parse or target in listed)]

    return passing("users", "@", "@!"), passing("roles", "@&"), "everyone" in parse and ("", "") in found
