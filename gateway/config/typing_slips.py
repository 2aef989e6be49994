"""Unquoted values that are valid YAML, but do not say what their author meant."""

import re

import yaml

from gateway.config.faults import Location
from gateway.core.yaml_text import advice_on_cut, cut_off
from gateway.security.guard.conditions import number

_PROSE = {"instructions", "description", "prompt", "text", "suggestions"}
_PHRASES = {"topics", "allowed", "forbidden"}
_PLACES = {"channels", "alerts"}
_ORDERINGS = {"gt", "gte", "lt", "lte"}
_CURLY_QUOTES = tuple("“”„‘’‚«»")
_SEVERAL = re.compile(r"[,;，、]|\s(?:or|\|)\s|@\S+\s+\S+@")


def slip_in(node: yaml.ScalarNode, location: Location) -> str | None:
    """What to write instead, if anything."""
    if node.style:
        return None
    key = next((part for part in reversed(location) if isinstance(part, str)), "")
    is_prose = key in _PROSE or location == ("name",)
    is_operand = "when" in location[:-1] and key not in _ORDERINGS and number(node.value) is None
    has_words = is_prose or key in _PHRASES
    if (has_words or is_operand or key == "regex") and (rest := cut_off(node, prose=has_words)):
        return advice_on_cut(rest)
    if key in _PLACES and not node.value and cut_off(node):
        return "YAML reads this as a comment. Write a room as account:ID, as /whoami shows it, and not as #name"
    if not is_prose and node.value.startswith(_CURLY_QUOTES):
        return 'curly quotes would count as part of this value. Retype them as straight ones: "…"'
    return _several_operands(node, key) if is_operand else None


def _several_operands(node: yaml.ScalarNode, key: str) -> str | None:
    if key == "matches":
        is_list = ", " in node.value
        advice = "Join alternatives with | and no spaces"
    else:
        is_list = bool(_SEVERAL.search(node.value)) or node.start_mark.line != node.end_mark.line
        advice = "For several, write a list such as `in: [a, b]`"
    return f"this is compared as one text. {advice}. If it is one text, put it in quotes" if is_list else None
