"""Bound arguments: those that the gateway fills in from who asked and where, so that no model can choose them."""

from collections.abc import Mapping

from gateway.core.tool.definition import BindSource, Tool, ToolContext
from gateway.core.tool.signature import BadArguments


def with_bound(tool: Tool, given: Mapping[str, object], context: ToolContext) -> dict[str, object]:
    """Whatever was given for a bound argument is dropped, in any letter case, since some servers ignore that."""
    values = {}
    for name, source in tool.bound.items():
        if name not in tool.signature.names:  # its server may have renamed it, which would leave it to the model
            raise BadArguments(f"the seed binds `{name}`, which this tool lacks. Only an operator can mend that")
        if (value := getattr(context, source)) is None:
            raise BadArguments(f"this tool is only for conversations that have a {source}, and this one has none")
        values[name] = value
    folded = {name.casefold() for name in values}
    return {name: value for name, value in given.items() if name.casefold() not in folded} | values


def differing(bound: Mapping[str, BindSource], arguments: Mapping[str, object], context: ToolContext) -> str | None:
    """A bound argument that does not have its value."""
    for name, source in bound.items():
        if arguments.get(name) is None or str(arguments[name]) != getattr(context, source):
            return name
    return None
