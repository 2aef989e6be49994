"""Checks on what a bot puts in a message: text and keyboards."""

import json
from typing import Any

from ..records import Button, Json
from .entities import Parsed, parse, units
from .errors import bad


def structured(params: Json, key: str) -> Any:
    """A parameter that form bodies carry as JSON text."""
    value = params.get(key)
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value) if value else None
    except ValueError:
        raise bad(f"can't parse {key.replace('_', ' ')} JSON object") from None


def text_of(params: Json, too_long: str = "message is too long") -> Parsed:
    if params.get("text", "") == "":
        raise bad("message text is empty")
    text, entities = parse(str(params["text"]), structured(params, "entities"))
    if not text:
        raise bad("text must be non-empty")
    if units(text) > 4096:
        raise bad(too_long)
    return text, entities


def _button(raw: Json) -> Button:
    if not raw.get("text") or not raw.get("callback_data"):
        raise bad("can't parse inline keyboard button")
    if len(raw["callback_data"].encode()) > 64:
        raise bad("BUTTON_DATA_INVALID")
    return Button(raw["text"], raw["callback_data"], raw)


def keyboard_of(params: Json) -> tuple[Json | None, list[Button]]:
    markup = structured(params, "reply_markup") or {}
    buttons = [_button(raw) for row in markup.get("inline_keyboard") or [] for raw in row]
    if len(buttons) > 100:
        raise bad("reply markup is too long")
    return ({"inline_keyboard": markup["inline_keyboard"]} if buttons else None), buttons
