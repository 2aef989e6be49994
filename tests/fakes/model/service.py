"""The model's HTTP endpoints."""

import asyncio
import inspect
import itertools
import json
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from aiohttp import web

from ..records import File, Json, Refusal, Violation
from ..server import Server, cut, json_response, read_params
from ..waiting import PATIENCE, Signal
from .embedding import embed
from .exchange import ModelRequest, Reply, ToolCall
from .validation import check, error

AUDIO_SUFFIXES = (".flac", ".m4a", ".mp3", ".mp4", ".oga", ".ogg", ".wav", ".webm")


def echo(request: ModelRequest) -> str:
    return f"echo: {request.last_user}"


def _chunk(delta: Json, finish: str | None = None) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


async def _suffer(fault: str, value: float) -> None:
    if fault == "rate_limit":
        refusal = error(
            429, f"Rate limit reached. Please try again in {value}s.", "requests", code="rate_limit_exceeded"
        )
        refusal.headers = {"retry-after": str(math.ceil(value)), "retry-after-ms": str(int(value * 1000))}
        raise refusal
    if fault == "fail":
        kind = "server_error" if value >= 500 else "invalid_request_error"
        raise error(int(value), "The server had an error while processing your request.", kind)
    if fault == "hang":
        await asyncio.Future()


class Model(Server):
    def __init__(self) -> None:
        super().__init__()
        self.api_url = f"{self.url}/v1"
        self.token = "sk-fake"
        self.behaviour: Callable[[ModelRequest], Any] = echo
        self.chunk_size = 8
        self.before_chunk: Callable[[int], Awaitable[object]] | None = None
        self.context_limit: int | None = None
        self.requests: list[ModelRequest] = []
        self.violations: list[Violation] = []
        self.errors: list[Exception] = []
        self._faults: deque[tuple[str, float]] = deque()
        self._serial = itertools.count(1)
        self._taken = 0
        self._changed = Signal()
        self.app.router.add_post("/v1/chat/completions", self._chat)
        self.transcript = "Hello there."
        self.speech: bytes | None = b"ID3 spoken"
        """None makes the endpoint refuse."""
        self.heard: list[File] = []
        self.spoken: list[Json] = []
        self.app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self.app.router.add_post("/v1/audio/speech", self._speak)
        self.dimensions: int | None = 256
        """None makes the endpoint answer `embeddings_refusal`."""
        self.embeddings_refusal = 503
        self.synonyms: dict[str, str] = {}
        self.embedded: list[str] = []
        self.app.router.add_post("/v1/embeddings", self._embed)

    @property
    def settings(self) -> dict[str, str]:
        """A model's keys in gateway.yaml."""
        return {"name": "openai/fake", "api_base": self.api_url, "api_key": self.token}

    def rate_limit(self, times: int = 1, retry_after: float = 1) -> None:
        self._faults.extend([("rate_limit", retry_after)] * times)

    def fail(self, times: int = 1, status: int = 500) -> None:
        self._faults.extend([("fail", status)] * times)

    def hang(self, times: int = 1) -> None:
        self._faults.extend([("hang", 0)] * times)

    def cut_stream(self, times: int = 1, after_chunks: int = 2) -> None:
        self._faults.extend([("cut", after_chunks)] * times)

    def clear_faults(self) -> None:
        self._faults.clear()

    async def expect(
        self, predicate: Callable[[ModelRequest], object] = bool, timeout: float = PATIENCE
    ) -> ModelRequest:
        """The next matching request after the one last returned."""

        def take() -> ModelRequest | None:
            for index in range(self._taken, len(self.requests)):
                if predicate(self.requests[index]):
                    self._taken = index + 1
                    return self.requests[index]
            return None

        if found := await self._changed.until(take, timeout):
            return found
        raise AssertionError(f"no matching model request in {timeout} s")

    async def _chat(self, http: web.Request) -> web.StreamResponse:
        request = ModelRequest(await read_params(http), dict(http.headers))
        self.requests.append(request)
        self._changed.fire()
        try:
            response = await self._complete(http, request)
        except Refusal as refusal:
            response = json_response(refusal.body, refusal.status, refusal.headers)
        except (asyncio.CancelledError, ConnectionError):
            raise asyncio.CancelledError from None
        request.status = response.status
        return response

    async def _transcribe(self, http: web.Request) -> web.Response:
        self.heard.append(file := (await read_params(http))["file"])
        if not file.name.endswith(AUDIO_SUFFIXES):
            return json_response(error(400, f"Invalid file format. Supported formats: {AUDIO_SUFFIXES}").body, 400)
        if not file.data.startswith(b"OggS"):
            return json_response(error(400, "Audio file might be corrupted or unsupported").body, 400)
        return json_response({"text": self.transcript})

    async def _speak(self, http: web.Request) -> web.Response:
        self.spoken.append(request := await read_params(http))
        if self.speech is None or not request.get("voice") or not 0 < len(request["input"]) <= 4096:
            return json_response(error(400, "The speech could not be made.").body, 400)
        return web.Response(body=self.speech, content_type="audio/mpeg")

    async def _embed(self, http: web.Request) -> web.Response:
        request = await read_params(http)
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        if self.dimensions is None:
            return json_response(error(self.embeddings_refusal, "No embeddings here.").body, self.embeddings_refusal)
        if not (texts and all(texts)):
            self.violations.append(Violation("embeddings", "an empty input", request))
            return json_response(error(400, "'$.input' is invalid.", param="input").body, 400)
        self.embedded += texts
        vectors = [embed(text, self.dimensions, self.synonyms) for text in texts]
        data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), math.ceil(sum(map(len, texts)) / 4))
        return json_response({"object": "list", "model": request["model"], "data": data, "usage": usage})

    def _admit(self, request: ModelRequest) -> int:
        """Check a request and count its tokens."""
        try:
            check(request.raw)
            tokens = math.ceil(len(request.transcript) / 4)
            if self.context_limit and tokens > self.context_limit:
                text = (
                    f"This model's maximum context length is {self.context_limit} tokens. However, your "
                    f"messages resulted in {tokens} tokens. Please reduce the length of the messages."
                )
                raise error(400, text, param="messages", code="context_length_exceeded")
        except Refusal as refusal:
            self.violations.append(Violation("chat/completions", refusal.reason, request.raw))
            raise
        return tokens

    async def _decide(self, request: ModelRequest) -> Reply:
        try:
            result = self.behaviour(request)
            if inspect.isawaitable(result):
                result = await result
        except Exception as problem:
            self.errors.append(problem)
            raise error(500, f"the behaviour raised {problem!r}", "server_error") from problem
        if isinstance(result, ToolCall):
            result = [result]
        if isinstance(result, list):
            return Reply(tool_calls=result)
        return result if isinstance(result, Reply) else Reply(result)

    async def _complete(self, http: web.Request, request: ModelRequest) -> web.StreamResponse:
        prompt_tokens = self._admit(request)
        fault, value = self._faults.popleft() if self._faults else ("", 0)
        await _suffer(fault, value)
        reply = await self._decide(request)
        calls = [self._call_json(call) for call in reply.tool_calls]
        size = len(reply.text or "") + sum(len(call["function"]["arguments"]) for call in calls)
        used, made = reply.usage or (prompt_tokens, math.ceil(size / 4))
        usage = {"prompt_tokens": used, "completion_tokens": made, "total_tokens": used + made}
        finish = reply.finish_reason or ("tool_calls" if calls else "stop")
        head = {"id": f"chatcmpl-{next(self._serial)}", "created": int(time.time()), "model": request.model}
        if request.stream:
            chunks = [_chunk(delta) for delta in self._deltas(reply.text or "", calls)] + [_chunk({}, finish)]
            if (request.raw.get("stream_options") or {}).get("include_usage"):
                chunks.append({"choices": [], "usage": usage})
            return await self._stream(http, head, chunks, int(value) + 1 if fault == "cut" else None)
        if fault == "cut":
            return cut(http)
        message = {"role": "assistant", "content": reply.text, **({"tool_calls": calls} if calls else {})}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return json_response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})

    async def _stream(
        self, http: web.Request, head: Json, chunks: list[Json], cut_at: int | None
    ) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
        await response.prepare(http)
        for number, chunk in enumerate(chunks[:cut_at]):
            if self.before_chunk:
                await self.before_chunk(number)
            await response.write(f"data: {json.dumps(head | {'object': 'chat.completion.chunk'} | chunk)}\n\n".encode())
        if cut_at is None:
            await response.write_eof(b"data: [DONE]\n\n")
        else:
            cut(http)
        return response

    def _call_json(self, call: ToolCall) -> Json:
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        return {
            "id": call.id or f"call_{next(self._serial):024d}",
            "type": "function",
            "function": {"name": call.name, "arguments": arguments},
        }

    def _deltas(self, text: str, calls: list[Json]) -> Iterator[Json]:
        def pieces(whole: str) -> Iterator[str]:
            return (whole[at : at + self.chunk_size] for at in range(0, len(whole), self.chunk_size))

        yield {"role": "assistant", "content": ""}
        yield from ({"content": piece} for piece in pieces(text))
        for index, call in enumerate(calls):
            yield {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
            for piece in pieces(call["function"]["arguments"]):
                yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
