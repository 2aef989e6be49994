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

EPHEMERAL, LOADING, COMPONENTS_V2 = 1 << 6, 1 << 7, 1 << 15
ROW, BUTTON, TEXT_INPUT, TEXT_DISPLAY, LABEL = 1, 2, 4, 10, 18

_TOKEN = re.compile(r"<(@!?|@&|#)(\d+)>|@(?:everyone|here)")


def walk(components: list[Json] | None, path: str = "components") -> Iterator[tuple[Json, str]]:
    for index, component in enumerate(components or []):
        here = f"{path}.{index}"
        yield component, here
        yield from walk(component.get("components"), f"{here}.components")
        for key in ("accessory", "component"):
            if key in component:
                yield component[key], f"{here}.{key}"


def _embed_texts(embed: Json) -> Iterator[tuple[str | None, str, int]]:
    yield (embed.get("author") or {}).get("name"), "author.name", 256
    yield embed.get("title"), "title", 256
    yield embed.get("description"), "description", 4096
    for index, field in enumerate(embed.get("fields") or []):
        yield field.get("name"), f"fields.{index}.name", 256
        yield field.get("value"), f"fields.{index}.value", 1024
    yield (embed.get("footer") or {}).get("text"), "footer.text", 2048


def _check_embeds(embeds: list[Json]) -> None:
    check_length(embeds, "embeds", 10)
    total = 0
    for index, embed in enumerate(embeds):
        check_length(embed.get("fields"), f"embeds.{index}.fields", 25)
        for text, path, most in _embed_texts(embed):
            check_length(text, f"embeds.{index}.{path}", most)
            total += len(text or "")
    if total > 6000:
        raise invalid("embeds", "MAX_EMBED_SIZE_EXCEEDED", "Embed size exceeds maximum size of 6000")


def _check_components(components: list[Json]) -> None:
    seen: set[str] = set()
    for number, (component, path) in enumerate(walk(components), 1):
        component.setdefault("id", number)
        kind, custom_id = component["type"], component.get("custom_id")
        if kind == ROW:
            check_length(component.get("components"), f"{path}.components", 5, 1)
        elif kind == BUTTON:
            check_length(component.get("label"), f"{path}.label", 80, 0 if component.get("emoji") else 1)
            if component.get("style") not in (5, 6):
                check_length(custom_id, f"{path}.custom_id", 100, 1)
        elif kind in (TEXT_INPUT, LABEL):
            check_length(component.get("label"), f"{path}.label", 45)
            check_length(component.get("placeholder"), f"{path}.placeholder", 100)
            check_length(component.get("value"), f"{path}.value", 4000)
        check_length(component.get("options"), f"{path}.options", 25)
        check_length(custom_id, f"{path}.custom_id", 100)
        if custom_id in seen:
            text = "Component custom id cannot be duplicated"
            raise invalid(f"{path}.custom_id", "COMPONENT_CUSTOM_ID_DUPLICATED", text)
        if custom_id:
            seen.add(custom_id)


def check_message(raw: Json, has_files: bool) -> None:
    content, embeds, components = raw["content"], raw["embeds"], raw["components"]
    check_length(content, "content", 2000)
    _check_embeds(embeds)
    if raw["flags"] & COMPONENTS_V2:
        if content or embeds:
            text = "This field cannot be used when using MessageFlags.IS_COMPONENTS_V2"
            raise invalid("content", "MESSAGE_CANNOT_USE_LEGACY_FIELDS_WITH_COMPONENTS_V2", text)
        parts = [component for component, _ in walk(components)]
        check_length(parts, "components", 40)
        check_length("".join(part.get("content", "") for part in parts), "components", 4000)
    else:
        check_length(components, "components", 5)
        for index, component in enumerate(components):
            if component["type"] != ROW:
                text = 'Value of field "type" must be one of (1,).'
                raise invalid(f"components.{index}", "UNION_TYPE_CHOICES", text)
    _check_components(components)
    if not (content.strip() or embeds or components or has_files):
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


def _prose(raw: Json) -> list[str]:
    return [raw["content"], *(c["content"] for c, _ in walk(raw["components"]) if c["type"] == TEXT_DISPLAY)]


def visible_text(discord: Discord, raw: Json) -> str:
    def resolve(match: re.Match[str]) -> str:
        name = match[2] and discord.name_of(match[2])
        return f"{match[1][0]}{name}" if name else match[0]

    embedded = [text for embed in raw["embeds"] for text, *_ in _embed_texts(embed)]
    parts = [part for part in (*_prose(raw), *embedded) if part]
    return "\n".join(markdown.visible(part, lambda prose: _TOKEN.sub(resolve, prose)) for part in parts)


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

    for part in _prose(raw):
        markdown.visible(part, collect)

    def passing(kind: str, *sigils: str) -> list[str]:
        listed = {str(id) for id in allowed.get(kind) or []}
        return list({id: None for sigil, id in found if sigil in sigils and (kind in parse or id in listed)})

    return passing("users", "@", "@!"), passing("roles", "@&"), "everyone" in parse and ("", "") in found
