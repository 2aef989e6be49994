"""A turn's result as a chat completion, whole or in chunks."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from gateway.app.api.errors import ApiError
from gateway.llm.client.history import CUT_SHORT
from gateway.llm.client.usage import Usage
from gateway.pipeline.turns.submissions import TurnResult

Json = dict[str, Any]

CANCELLED = "The turn was cancelled when the gateway was restored from a backup. Its calls may have run."
NO_RETRY = {"X-Should-Retry": "false"}  # OpenAI's clients would ask again by themselves, and a tool may have run

_FINISH_REASONS = {"answered": "stop", "waiting": "stop", "blocked": "content_filter"}
_FAILURES = {"over budget": (429, "insufficient_quota"), "stopped": (409, "stopped"), "ended": (409, "cancelled")}


def standing(result: TurnResult) -> Json:
    status = result.outcome.status if result.outcome else "running"
    return {"status": status, "turn": result.turn.id, "approvals": [each.id for each in result.approvals]}


def text_of(result: TurnResult) -> str | None:
    if not result.outcome:
        return None
    return CANCELLED if result.outcome.status == "ended" else result.outcome.text


def finish_reason(result: TurnResult) -> str:
    """Raises the error of a turn that has failed."""
    about = standing(result)
    if not (reason := _FINISH_REASONS.get(about["status"])):
        status, code = _FAILURES.get(about["status"], (502, "turn_failed"))
        raise ApiError(status, code, text_of(result) or "", headers=NO_RETRY, about=about)
    return "length" if about["status"] == "answered" and result.turn.items[-1].message.get(CUT_SHORT) else reason


def _usage(usage: Usage) -> Json:
    return {name: getattr(usage, name) for name in ("prompt_tokens", "completion_tokens", "total_tokens")}


@dataclass(frozen=True)
class Completion:
    """The answer to one request."""

    turn: str
    seed: str
    created: float

    def whole(self, result: TurnResult, usage: Usage) -> Json:
        message = {"role": "assistant", "content": text_of(result)}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason(result)}
        return self._object("chat.completion", [choice]) | {"usage": _usage(usage), "seedgate": standing(result)}

    def chunk(self, delta: Json, reason: str | None = None) -> Json:
        return self._object("chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": reason}])

    def usage_chunk(self, usage: Usage) -> Json:
        return self._object("chat.completion.chunk", []) | {"usage": _usage(usage)}

    def _object(self, kind: str, choices: list[Json]) -> Json:
        head = {"id": f"chatcmpl-{self.turn}", "object": kind, "created": int(self.created), "model": self.seed}
        return head | {"choices": choices}


class ChunkStream:
    """A completion as server-sent events. It opens with its first text, so an earlier failure keeps its status."""

    def __init__(self, request: web.Request, completion: Completion) -> None:
        self._request, self._completion = request, completion
        self.response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})

    async def text(self, piece: str) -> None:
        role = {} if self.response.prepared else {"role": "assistant"}
        await self._send(self._completion.chunk(role | {"content": piece}))

    async def finish(self, result: TurnResult, usage: Usage | None) -> None:
        await self._send(self._completion.chunk({}, finish_reason(result)) | {"seedgate": standing(result)})
        if usage:
            await self._send(self._completion.usage_chunk(usage))
        await self._send("[DONE]")

    async def fail(self, error: ApiError) -> None:
        if not self.response.prepared:
            raise error
        await self._send(error.body)

    async def _send(self, data: Json | str) -> None:
        with contextlib.suppress(ConnectionError):  # the turn goes on without its caller
            await self.response.prepare(self._request)
            await self.response.write(f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode())
