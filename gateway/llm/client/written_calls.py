"""Finds a tool call that a model wrote into its text. It is never run, since the text may only quote one."""

from collections.abc import Collection

import regex

from gateway.agent.loop.reasoning import without_reasoning

_NAME = r"(?P<name>[\w.-]+)"
_JSON = rf"""(?:\[\s*)?\{{\s*(?:"(?:type|id|tool_calls|function)"\s*:\s*(?:"[\w-]*"\s*,|\[?\s*\{{)\s*)*
    "(?:name|tool|tool_name|function|action)"\s*:\s*"{_NAME}"\s*,\s*"(?:arguments|parameters|args|\w*input)\""""
_CALL = regex.compile(
    rf"""\A\s*(?:```\w*\s*)?(?:{_JSON}|(?:\[|print\()?{_NAME}\((?:\w+\s*=|\{{|\)\]?\s*(?:```)?\s*\Z))
       | ```tool_(?:code|call)
       | (?:```.*?(?:```|\Z)|`[^`\n]*`|<think>.*?(?:</think>|\Z))(*SKIP)(*FAIL)  # there, a call is only the subject
       | <(?:\w+:)?(?:tool_calls?|tool_use|function_calls?)>\s*(?:[\[{{<]|{_NAME}|\Z)
       | <(?:function=|invoke\ name=|\|python_tag\|>|[|\uff5c]tool[_\u2581]call|\|channel\|>commentary\ to=)
       | \[TOOL_(?:CALLS|REQUEST)\]
       | {_JSON}
    """,
    regex.DOTALL | regex.VERBOSE,
)


def has_written_call(text: str, tools: Collection[str]) -> bool:
    found = _CALL.finditer(without_reasoning(text)) if tools else ()
    return any(not match["name"] or match["name"] in tools for match in found)


def before_written_call(draft: str, tools: Collection[str]) -> str:
    """What can be shown of a text that is still growing: all before the first thing that may become a call."""
    for match in _CALL.finditer(draft, partial=True) if tools else ():
        if _may_be_a_call(match, tools):
            return draft[: match.start()]
    return draft


def _may_be_a_call(match: regex.Match[str], tools: Collection[str]) -> bool:
    if not match.partial:
        return not match["name"] or any(tool.startswith(match["name"]) for tool in tools)
    text = match[0].strip()
    if text[:1].isalnum():
        return any(f"{tool}(".startswith(text) or text.startswith(f"{tool}(") for tool in tools)
    return len(text) < 200  # a longer one is code or reasoning that has yet to close
