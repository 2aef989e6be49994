"""Enough tools for discovery to turn itself on."""

from gateway.core.tool.definition import Tool, tool

DESCRIPTIONS = {
    "forecast": "Tell the weather in a city.",
    "translate": "Put a text into another language.",
    "shred": "Destroy a document for good.",
    "bookRoom": "Reserve a place for a meeting.",
    **{f"filler{letter}": f"Count the {letter * 3}." for letter in "abcdefghijklmnopq"},
}


def _tool(name: str, description: str) -> Tool:
    def function(request: str = "") -> str:
        return f"{name} has answered"

    function.__doc__ = description
    return tool(name=name, read_only=True)(function)


globals().update({name: _tool(name, description) for name, description in DESCRIPTIONS.items()})
