"""What raises a call to Tier 3 whatever the rules say."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pydantic import JsonValue

from gateway.core.tool.signature import Arguments
from gateway.security.guard.conditions import number
from gateway.security.guardrails.sensitive import find_sensitive

MONEY = frozenset(("amount", "value", "price", "cost", "payment"))
_FIGURE = re.compile(r"[0-9][0-9,.' _]{0,40}")


def _leaves(name: str, value: JsonValue) -> Iterator[tuple[str, JsonValue]]:
    """Every key and plain value at any depth. A value comes with the nearest key above it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield "", key
            yield from _leaves(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(name, item)
    else:
        yield name, value


def _amount(value: JsonValue) -> Decimal | None:
    """Text such as "$1,500" or "1.500,00 €" counts too. Commas are taken for thousands, which errs towards asking."""
    if (exact := number(value)) is not None or not isinstance(value, str):
        return exact
    figure = _FIGURE.search(value) if len(value) < 40 else None
    digits = re.sub(r"[,' _]|\.(?=.*,[0-9])", "", figure[0]) if figure else ""
    return number(digits) or number(digits.replace(".", ""))


def large_amount(arguments: Arguments, threshold: Decimal) -> str | None:
    for name, value in _leaves("", arguments):
        if name.lower() in MONEY and (amount := _amount(value)) is not None and amount.copy_abs() >= threshold:
            return f"The {name.lower()} is {threshold} or more."
    return None


def sensitive_data(arguments: Arguments) -> str | None:
    for name, value in _leaves("", arguments):
        if findings := find_sensitive(f"{name}={value}"):
            return f"The arguments hold {findings[0].kind}."
    return None
