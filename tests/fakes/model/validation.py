"""The 400s that OpenAI gives for a malformed chat request."""

import re

from ..records import Json, Refusal

ROLES = ("system", "assistant", "user", "function", "tool", "developer")


def error(status: int, message: str, kind: str = "invalid_request_error", param: str = "", code: str = "") -> Refusal:
    body = {"message": message, "type": kind, "param": param or None, "code": code or None}
    return Refusal(status, {"error": body}, message)


def _invalid(param: str, problem: str, code: str = "invalid_value") -> Refusal:
    return error(400, f"Invalid '{param}': {problem}", param=param, code=code)


def _empty(param: str) -> Refusal:
    problem = "empty array. Expected an array with minimum length 1, but got an empty array instead."
    return _invalid(param, problem, "empty_array")


def _unanswered(ids: list[str], index: int) -> Refusal:
    return error(
        400,
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
        f"'tool_call_id'. The following tool_call_ids did not have response messages: {', '.join(ids)}",
        param=f"messages.[{index}].role",
    )


def _check_message(message: Json, path: str) -> None:
    role, calls = message.get("role"), message.get("tool_calls")
    if role not in ROLES:
        raise _invalid(f"{path}.role", f"supported values are {', '.join(ROLES)}.")
    if not isinstance(message.get("content"), str | list) and not (role == "assistant" and calls):
        raise _invalid(f"{path}.content", "expected a string, got null.")
    if calls == []:
        raise _empty(f"{path}.tool_calls")
    for call in calls or []:
        if not call.get("id") or not isinstance(call.get("function", {}).get("arguments"), str):
            raise _invalid(f"{path}.tool_calls", "expected an id, and function.arguments as a string.", "invalid_type")


def _check_history(messages: list[Json]) -> None:
    waiting: list[str] = []
    for index, message in enumerate(messages):
        _check_message(message, f"messages[{index}]")
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                raise error(
                    400,
                    "Invalid parameter: messages with role 'tool' must be a response to a preceding "
                    "message with 'tool_calls'.",
                    param=f"messages.[{index}].role",
                )
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            raise _unanswered(waiting, index)
        waiting = [call["id"] for call in message.get("tool_calls") or []]
    if waiting:
        raise _unanswered(waiting, len(messages))


def check(body: Json) -> None:
    if not body.get("model"):
        raise error(400, "you must provide a model parameter")
    if not body.get("messages"):
        raise _empty("messages")
    _check_history(body["messages"])
    tools = body.get("tools") or []
    if len(tools) > 128:
        raise _invalid("tools", "array too long. Expected an array with maximum length 128.")
    for index, tool in enumerate(tools):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool.get("function", {}).get("name", "")):
            problem = "string does not match pattern. Expected a string that matches '^[a-zA-Z0-9_-]+$'."
            raise _invalid(f"tools[{index}].function.name", problem)
    if body.get("tool_choice") and not tools:
        text = "Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified."
        raise error(400, text, param="tool_choice")
    if body.get("stream_options") and not body.get("stream"):
        text = "The 'stream_options' parameter is only allowed when 'stream' is enabled."
        raise error(400, text, param="stream_options")
