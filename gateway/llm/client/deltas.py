"""Puts a streamed message together."""

import json
from collections.abc import Mapping
from typing import Any

from gateway.agent.loop.prompt import is_json_object
from gateway.agent.loop.turn import Message


class StreamedCalls:
    """Tool calls, from their pieces.

    Some servers give every call the same index, or none. Some repeat a call's id and name in each piece.
    """

    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self._open: dict[object, dict[str, Any]] = {}
        self._named = False  # whether a name has come since the last piece of any arguments

    def add(self, piece: Mapping[str, Any], whole: bool = False) -> None:
        function = piece.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._named = self._named or bool(name)
        call = None if whole else self._open.get(piece.get("index"))
        if not call or self._begins_another(call, piece.get("id"), name, arguments):
            name = name or (call["function"]["name"] if call else "")
            call = self._open[piece.get("index")] = {"type": "function", "function": {"name": "", "arguments": ""}}
            self.calls.append(call)
        call |= {key: value for key, value in piece.items() if value and key not in call and key != "index"}
        call["function"]["name"] = call["function"]["name"] or name
        call["function"]["arguments"] += arguments
        self._named = self._named and not arguments

    def _begins_another(self, call: Mapping[str, Any], id: str | None, name: str, arguments: str) -> bool:
        known, so_far = call["function"]["name"], call["function"]["arguments"]
        is_other = bool(name and known) and (name != known or bool(id and id != call.get("id", id)))
        opens_again = self._named and bool(so_far) and arguments.lstrip().startswith("{")
        return (is_other or opens_again) and (not so_far or is_json_object(so_far) or name not in ("", known))


class StreamedMessage:
    """An assistant's message, from its deltas."""

    def __init__(self) -> None:
        self._text = self._reasoning = ""
        self._details: list[dict[str, Any]] = []
        self._calls = StreamedCalls()

    def add(self, delta: Mapping[str, Any], whole: bool = False) -> str:
        """Returns the new text."""
        self._reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        for detail in delta.get("reasoning_details") or ():
            if whole or not self._continues_detail(detail):
                self._details.append(detail)
        for piece in delta.get("tool_calls") or ():
            self._calls.add(piece, whole)
        text = delta.get("content") or delta.get("refusal") or ""
        more = text if isinstance(text, str) else "".join(part.get("text", "") for part in text)
        self._text += more
        return more

    def whole(self) -> Message:
        parts = {"content": self._text, "tool_calls": self._calls.calls}
        parts |= {"reasoning_content": self._reasoning, "reasoning_details": self._details}
        return {"role": "assistant"} | {key: value for key, value in parts.items() if value}

    def _continues_detail(self, piece: Mapping[str, Any]) -> bool:
        """A block's text comes in pieces, and its signature last. It is valid only when they are joined."""
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        last = self._details[-1] if self._details else {}
        if not key or last.get("signature") or any(last.get(each) != piece.get(each) for each in ("type", "index")):
            return False
        text = (last.get(key) or "") + (piece.get(key) or "")
        last |= {name: value for name, value in piece.items() if value} | {key: text}
        return True
