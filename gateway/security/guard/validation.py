"""From a model's call to arguments that the guard can judge."""

import json
from collections.abc import Mapping

from gateway.core.secrets import storable
from gateway.core.settings import suggest
from gateway.core.tool.binding import with_bound
from gateway.core.tool.coercion import coerced
from gateway.core.tool.definition import Tool, ToolContext
from gateway.core.tool.signature import Arguments, BadArguments

LONGEST_ARGUMENTS = 100_000  # a reviewer has to be shown all of them
DEEPEST_ARGUMENTS = 64  # past 200 levels, a stored document cannot be read back
MOST_NAMED = 30


def parse_arguments(text: str) -> dict[str, object]:
    if len(text) > LONGEST_ARGUMENTS:
        raise BadArguments(f"they are longer than {LONGEST_ARGUMENTS:,} characters")
    try:
        given = json.loads(text.strip() or "{}", parse_int=_integer)
        plain = json.dumps(given, ensure_ascii=False)
    except (ValueError, RecursionError) as error:
        raise BadArguments(f"they are not valid JSON ({error})") from None
    if not isinstance(given, dict):
        raise BadArguments("they must be a JSON object")
    if storable(plain) != plain:
        raise BadArguments("they are not valid Unicode")
    if not _fits_in(DEEPEST_ARGUMENTS, given):
        raise BadArguments(f"they are nested more than {DEEPEST_ARGUMENTS} levels deep")
    return given


def _integer(digits: str) -> int | float:
    """Python refuses to read thousands of digits. As infinity, they get the message of any number that is too large."""
    return int(digits) if len(digits) < 1000 else float(digits)


def _fits_in(levels: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_fits_in(levels - 1, item) for item in items)


def as_meant(given: dict[str, object], tool: Tool) -> dict[str, object]:
    """What a string turns out to hold has to keep to the same limits."""
    try:
        meant = coerced(given, tool.signature.schema)
        return given if meant == given else parse_arguments(json.dumps(meant, ensure_ascii=False))
    except RecursionError:
        raise BadArguments(f"they are nested more than {DEEPEST_ARGUMENTS} levels deep") from None


async def resolve(
    tools: Mapping[str, Tool], name: str, text: str, context: ToolContext
) -> tuple[Tool, Arguments] | str:
    """The tool and its validated arguments, or what to tell the model."""
    if not (tool := tools.get(name)):
        hint = (
            suggest(name[:64], tools, "tools")
            if len(tools) > MOST_NAMED
            else f"You have: {', '.join(tools) or 'none'}."
        )
        return f"Error: there is no tool `{name}`. {hint}"
    try:
        given = with_bound(tool, parse_arguments(text), context)
        return tool, await tool.signature.check(as_meant(given, tool))
    except BadArguments as error:
        return f"Error: the arguments for `{name}` are wrong, so it did not run: {error}"
