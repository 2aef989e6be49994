"""The backend for servers that speak OpenAI's format: its own SDK, which loads in a fifth of litellm's time."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Mapping
from functools import partial
from typing import Any

from pydantic_core import to_json

from gateway.agent.loop.turn import Message
from gateway.llm.client.backends import Completion, ModelRequest
from gateway.llm.client.deltas import StreamedMessage
from gateway.llm.client.failures import ProviderError
from gateway.llm.client.idle_timeout import IdleTimeout
from gateway.llm.client.providers import Endpoint
from gateway.llm.client.usage import Usage

Json = dict[str, Any]

_STANDARD = ("role", "content", "name", "tool_calls", "tool_call_id")
_OF_A_CALL = ("id", "type", "function", "extra_content")  # the last holds Gemini's signature


class Native:
    """A backend on the SDK's low-level `post`, which spares typed copies of each request and chunk."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def complete(
        self, request: ModelRequest, stream: bool, idle: IdleTimeout
    ) -> AsyncGenerator[str | Completion]:
        body = request.body(stream) | {"messages": [self._sendable(message) for message in request.messages]}
        answer = await idle.broken_by(partial(post, self._endpoint, "/chat/completions", body))
        reply = _Reply()
        if stream:
            async with answer:
                while (chunk := await idle.broken_by(partial(anext, answer, None))) is not None:
                    if more := reply.read(chunk, "delta"):
                        yield more
        else:
            reply.read(answer, "message")
        yield reply.completion()

    def _sendable(self, message: Message) -> Message:
        """A history may hold other providers' fields, and some servers refuse what they do not know."""
        if message["role"] != "assistant" or message.keys() == {"role", "content"}:
            return message
        fields = (message.get("provider_specific_fields") or {}) | message  # where litellm has stored reasoning
        sent = {key: fields[key] for key in (*_STANDARD, *self._endpoint.provider.reasoning) if key in fields}
        if calls := sent.get("tool_calls"):
            sent["tool_calls"] = [{key: call[key] for key in _OF_A_CALL if key in call} for call in calls]
        return sent


class _Reply:
    """What has come of one answer. A whole answer is read as a stream of one chunk."""

    def __init__(self) -> None:
        self._message, self._begun = StreamedMessage(), False
        self._finish_reason: str | None = None
        self._counts: Json = {}

    def read(self, chunk: object, key: str) -> str:
        """Returns the new text."""
        if not isinstance(chunk, dict):
            return ""
        choice = (chunk.get("choices") or [{}])[0]
        if (error := chunk.get("error") or choice.get("error")) or choice.get("finish_reason") == "error":
            raise ProviderError(error or "it failed while it was answering")
        self._begun = self._begun or key in choice
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self._counts = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self._counts
        return self._message.add(choice.get(key) or {}, whole=key == "message")

    def completion(self) -> Completion:
        if not self._begun:
            raise ProviderError("its answer is no chat completion. Check `api_base`, which mostly ends in /v1")
        return Completion(self._message.whole(), self._finish_reason, _usage(self._counts))


def _usage(counts: Mapping[str, Any]) -> Usage:
    cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or counts.get("prompt_cache_hit_tokens")
    cost = counts["cost"] if isinstance(counts.get("cost"), int | float) else 0.0
    if (details := counts.get("cost_details")) and counts.get("is_byok"):  # OpenRouter's `cost` is then only its fee
        cost += details.get("upstream_inference_cost") or 0.0
    return Usage(counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0, cost, cached or 0)


async def post(endpoint: Endpoint, path: str, body: Mapping[str, Any]) -> Any:
    """The answer's JSON, or with `stream` in the body, a stream of such. The caller keeps the time."""
    if not endpoint.api_key and endpoint.provider.needs_key:
        raise ProviderError(f"Missing credentials: {endpoint.key_variable}")
    client = (await _Connections.of_this_loop()).client(endpoint)
    content = to_json({**body, "model": endpoint.model})  # several times quicker than the SDK's encoder
    events = sdk().AsyncStream[object]
    url = endpoint.api_base.rstrip("/") + path  # the SDK would take its base apart for each call, to join the two
    return await client.post(url, content=content, cast_to=object, stream=bool(body.get("stream")), stream_cls=events)


@functools.cache
def sdk() -> Any:
    """Takes most of a second, so call it in a thread first."""
    import openai

    return openai


class _Connections:
    """An event loop's connections. They outlast a library call, and close when the loop shuts its generators down."""

    _open: "dict[asyncio.AbstractEventLoop, _Connections]" = {}

    def __init__(self) -> None:
        import httpx2

        # With a limit, calls would queue with their time-outs running.
        self._http = sdk().DefaultAsyncHttpxClient(limits=httpx2.Limits(max_keepalive_connections=20))
        self._lifetime = self._until_shutdown()
        self.client = functools.lru_cache(self._client)

    @classmethod
    async def of_this_loop(cls) -> "_Connections":
        if (loop := asyncio.get_running_loop()) not in cls._open:
            cls._open[loop] = cls()
            await anext(cls._open[loop]._lifetime)
        return cls._open[loop]

    async def _until_shutdown(self) -> AsyncGenerator[None]:
        loop = asyncio.get_running_loop()
        try:
            yield
        finally:
            del self._open[loop]
            await self._http.aclose()

    def _client(self, endpoint: Endpoint) -> Any:
        private = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), sdk().omit)  # read from the environment
        return sdk().AsyncOpenAI(
            base_url=endpoint.api_base,
            api_key=endpoint.api_key or "none",
            default_headers=None if endpoint.key_variable == "OPENAI_API_KEY" else private,
            http_client=self._http,
            max_retries=0,
            timeout=None,
        )
