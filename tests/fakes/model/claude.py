"""Anthropic's Messages API, with its rules for thinking blocks and for the prompt cache."""

import hashlib
import inspect
import itertools
import json
from dataclasses import dataclass

from aiohttp import web

from ..records import Json, Violation
from ..server import Server, json_response
from .exchange import ModelRequest, ToolCall, content_text
from .service import echo

MOST_MARKS = 4
LOOK_BACK = 20


@dataclass
class Reading:
    """What an accepted request came to: its characters, those that the cache served, and its thinking blocks."""

    characters: int
    cached: int
    thoughts: int


class Claude(Server):
    """It thinks before each reply, and signs that with all that came before. `behaviour` is as for `Model`."""

    def __init__(self) -> None:
        super().__init__()
        self.behaviour = echo
        self.secret = "first"
        """A new one makes every signature invalid, as a move to another account does."""
        self.down = False
        self.readings: list[Reading] = []
        self.violations: list[Violation] = []
        self._cached: set[str] = set()
        self._serial = itertools.count(1)
        self.app.router.add_post("/v1/messages", self._messages)

    @property
    def settings(self) -> dict[str, str]:
        return {"name": "anthropic/claude-sonnet-5-5", "api_base": self.url, "api_key": "sk-ant-fake"}

    async def _messages(self, http: web.Request) -> web.Response:
        if self.down:
            return _error(529, "overloaded_error", "Overloaded")
        body = await http.json()
        blocks = _in_reading_order(body)
        texts = [json.dumps([role, _unmarked(block)], sort_keys=True) for role, block in blocks]
        prefixes = list(itertools.accumulate(texts, _chained, initial=self.secret + body["model"]))
        marks = [end for end, (_, block) in enumerate(blocks, 1) if "cache_control" in block]
        if reason := _fault(body, blocks, prefixes):
            self.violations.append(Violation("v1/messages", reason, body))
            return _error(400, "invalid_request_error", reason)

        in_reach = (end for mark in marks for end in range(max(mark - LOOK_BACK, 0), mark + 1))
        hit = max((end for end in in_reach if prefixes[end] in self._cached), default=0)
        self._cached.update(prefixes[mark] for mark in marks)
        thoughts = sum(block.get("type") == "thinking" for _, block in blocks)
        self.readings.append(reading := Reading(sum(map(len, texts)), sum(map(len, texts[:hit])), thoughts))

        content = [{"type": "thinking", "thinking": "Hmm.", "signature": prefixes[-1]}, *await self._decide(body)]
        read = {
            "input_tokens": (reading.characters - reading.cached) // 4,
            "cache_read_input_tokens": reading.cached // 4,
        }
        message = {"id": f"msg_{next(self._serial)}", "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": content, "usage": read | {"output_tokens": 10}}
        message["stop_reason"] = "end_turn" if content[-1]["type"] == "text" else "tool_use"
        if not body.get("stream"):
            return json_response(message)
        events = (f"event: {kind}\ndata: {json.dumps({'type': kind, **event})}\n\n" for kind, event in _events(message))
        return web.Response(text="".join(events), content_type="text/event-stream")

    async def _decide(self, body: Json) -> list[Json]:
        tools = [{"function": tool} for tool in body.get("tools", ())]
        reply = self.behaviour(
            ModelRequest({"model": body["model"], "messages": list(_as_chat(body)), "tools": tools}, {})
        )
        reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, str):
            return [{"type": "text", "text": reply}]
        return [
            {"type": "tool_use", "id": f"toolu_{next(self._serial)}", "name": call.name, "input": call.arguments}
            for call in ([reply] if isinstance(reply, ToolCall) else reply)
        ]


def _error(status: int, kind: str, message: str) -> web.Response:
    return json_response({"type": "error", "error": {"type": kind, "message": message}}, status)


def _blocks(content) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _in_reading_order(body: Json) -> list[tuple[str, Json]]:
    parts = [{"role": key, "content": body.get(key, [])} for key in ("tools", "system")] + body["messages"]
    return [(part["role"], block) for part in parts for block in _blocks(part["content"])]


def _unmarked(block: Json) -> Json:
    return {key: value for key, value in block.items() if key != "cache_control"}


def _chained(prefix: str, text: str) -> str:
    return hashlib.sha256((prefix + text).encode()).hexdigest()


def _fault(body: Json, blocks: list[tuple[str, Json]], prefixes: list[str]) -> str | None:
    if (marks := sum("cache_control" in block for _, block in blocks)) > MOST_MARKS:
        return f"A maximum of {MOST_MARKS} blocks with cache_control may be provided. Found {marks}."
    if extra := [key for message in body["messages"] for key in message.keys() - {"role", "content"}]:
        return f"messages.{extra[0]}: Extra inputs are not permitted"
    for (_, block), prefix in zip(blocks, prefixes, strict=False):
        kind = block.get("type")
        if kind == "text" and not block["text"].strip():
            return "text content blocks must contain non-whitespace text"
        if kind == "thinking" and "cache_control" in block:
            return "thinking.cache_control: Extra inputs are not permitted"
        if kind == "thinking" and block["signature"] != prefix:
            return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        if kind == "tool_result" and any("cache_control" in inner for inner in _blocks(block["content"])):
            return "cache_control may not be specified within `tool_result.content`."
    return None


def _as_chat(body: Json):
    """In OpenAI's format, which behaviours read."""
    yield {"role": "system", "content": content_text(body.get("system"))}
    for message in body["messages"]:
        calls = []
        for block in _blocks(message["content"]):
            if block["type"] == "tool_result":
                yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
            elif block["type"] == "tool_use":
                calls.append({"id": block["id"], "function": {"name": block["name"]}})
            elif block["type"] == "text":
                yield {"role": message["role"], "content": block["text"]}
        if calls:
            yield {"role": "assistant", "tool_calls": calls}


def _events(message: Json):
    yield "message_start", {"message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            start, deltas = block | {"input": {}}, [("input_json", "partial_json", json.dumps(block["input"]))]
        else:
            deltas = [(key, key, block[key]) for key in ("thinking", "signature", "text") if key in block]
            start = block | {key: "" for key, _, _ in deltas}
        yield "content_block_start", {"index": index, "content_block": start}
        for kind, key, value in deltas:
            yield "content_block_delta", {"index": index, "delta": {"type": f"{kind}_delta", key: value}}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield "message_stop", {}
