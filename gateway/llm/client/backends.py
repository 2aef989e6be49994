"""What carries one request to a model: litellm, or a program's own function. `native` has the third way."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from pydantic_core import to_json, to_jsonable_python

from channels.fields import without_none
from gateway.agent.loop.turn import Message
from gateway.core.secrets import all_storable
from gateway.core.threads import without_blocking
from gateway.llm.client.deltas import StreamedCalls
from gateway.llm.client.failures import CallbackFailed
from gateway.llm.client.idle_timeout import IdleTimeout
from gateway.llm.client.sdk import litellm
from gateway.llm.client.usage import Usage

Options = Mapping[str, Any]
"""Arguments of a chat completion, such as `temperature`, `max_tokens`, `tool_choice` and `response_format`."""

ModelCallback = Callable[[list[Message], list[dict[str, Any]], dict[str, Any]], Message | Awaitable[Message]]
"""From messages, tools and options to the assistant's message, which may also have `usage` and `finish_reason`."""


@dataclass(frozen=True)
class ModelRequest:
    messages: list[Message]
    tools: list[dict[str, Any]]
    options: Options
    digest: str = ""  # of all that Claude's thinking will be bound to

    def body(self, stream: bool) -> dict[str, Any]:
        """In OpenAI's format, less the model's name."""
        body = {**self.options, "messages": self.messages}
        body |= {"tools": self.tools} if self.tools else {}
        return body | ({"stream": True, "stream_options": {"include_usage": True}} if stream else {})


@dataclass(frozen=True)
class Completion:
    message: Message
    finish_reason: str | None
    usage: Usage


class Backend(Protocol):
    def complete(self, request: ModelRequest, stream: bool, idle: IdleTimeout) -> AsyncGenerator[str | Completion]:
        """With `stream`, each new piece of text. Last, the whole."""


class Litellm:
    """The backend for providers whose format has to be translated."""

    def __init__(self, connection: Mapping[str, Any]) -> None:
        self._connection = without_none(connection)

    async def complete(
        self, request: ModelRequest, stream: bool, idle: IdleTimeout
    ) -> AsyncGenerator[str | Completion]:
        # litellm would pass OpenRouter's field on to providers that refuse it.
        messages = [{key: each[key] for key in each if key != "reasoning_details"} for each in request.messages]
        arguments = request.body(stream) | self._connection | {"messages": messages, "max_retries": 0}
        incoming = await idle.broken_by(partial(litellm().acompletion, **arguments))
        if not stream:
            yield _completion(incoming)
            return
        chunks, calls = [], StreamedCalls()
        try:
            while chunk := await idle.broken_by(partial(anext, incoming, None)):
                chunks.append(chunk)
                for delta in (choice.delta for choice in chunk.choices[:1]):
                    for piece in delta.tool_calls or ():
                        calls.add(piece.model_dump(exclude_none=True))
                    if delta.content:
                        yield delta.content
        finally:
            await incoming.aclose()
        whole = _completion(litellm().stream_chunk_builder(chunks))
        whole.message["tool_calls"] = calls.calls  # litellm tells them apart by their index alone
        yield whole


class Callback:
    """A backend that is a program's own function.

    A plain function runs in a thread. Its answer comes whole, so a stream has one piece.
    """

    def __init__(self, name: str, callback: ModelCallback) -> None:
        self._name, self._callback = name, callback

    async def complete(
        self, request: ModelRequest, stream: bool, idle: IdleTimeout
    ) -> AsyncGenerator[str | Completion]:
        message = await idle.broken_by(partial(self._call, request))
        if not _is_message(message):
            raise CallbackFailed('it must return a message such as {"role": "assistant", "content": "Hello."}')
        counts, finish_reason = message.pop("usage", None) or {}, message.pop("finish_reason", None)
        for call in message.get("tool_calls") or ():
            if not isinstance(arguments := call["function"].get("arguments") or {}, str):
                call["function"]["arguments"] = to_json(arguments).decode()
        if stream and message.get("content"):
            yield message["content"]
        usage = Usage(int(counts.get("prompt_tokens") or 0), int(counts.get("completion_tokens") or 0))
        present = without_none(message)
        yield Completion(present | {"role": "assistant"}, finish_reason, usage)

    async def _call(self, request: ModelRequest) -> Any:
        # Copies, since the messages are the stored turn's own.
        messages, tools = to_jsonable_python((request.messages, request.tools))
        options = {**request.options, "model": self._name}
        try:
            message = await without_blocking(partial(self._callback, messages, tools, options))
            return to_jsonable_python(all_storable(message))
        except Exception as error:
            raise CallbackFailed(f"the callback raised {type(error).__name__}: {error}") from error


def reported_usage(response: Any, read: int = 0, written: int = 0) -> Usage:
    """Of any of litellm's responses. The tokens `read` and `written` stand in where it counts none."""
    counts = getattr(response, "usage", None)
    return Usage(
        getattr(counts, "prompt_tokens", None) or getattr(counts, "input_tokens", None) or read,
        getattr(counts, "completion_tokens", None) or getattr(counts, "output_tokens", None) or written,
        getattr(response, "_hidden_params", {}).get("response_cost") or 0.0,
        getattr(getattr(counts, "prompt_tokens_details", None), "cached_tokens", None) or 0,
    )


def _completion(response: Any) -> Completion:
    choice = response.choices[0]
    return Completion(choice.message.model_dump(exclude_none=True), choice.finish_reason, reported_usage(response))


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("content"), str | None):
        return False
    calls = value.get("tool_calls") or []
    return bool(calls or "content" in value) and all(
        isinstance(call, dict) and isinstance(call.get("function"), dict) for call in calls
    )
