"""One model, with the retries that litellm would otherwise hide."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from gateway.basics.clock import Clock, format_duration
from gateway.basics.secrets import Secrets
from gateway.loop.agent import ModelDown
from gateway.loop.prompt import Prompt, size
from gateway.loop.turn import Item, Message
from gateway.models import failures
from gateway.models.sdk import known_facts, litellm
from gateway.models.settings import DEFAULT_TIMEOUT, ModelSettings

log = logging.getLogger(__name__)

T = TypeVar("T")

ATTEMPTS = 5
PATIENCE = 45  # seconds without a word from the model, after which no further attempt starts
ASSUMED_WINDOW = 32_000


class _Silence:
    """How long the model has said nothing, across the attempts at one reply. An answer that streams is never cut."""

    def __init__(self, clock: Clock, timeout: float) -> None:
        self._clock, self._timeout, self._since = clock, timeout, clock.now()

    @property
    def seconds(self) -> float:
        return self._clock.now() - self._since

    async def broken_by(self, answer: Callable[[], Awaitable[T]], turnstile: asyncio.Semaphore) -> T:
        async with turnstile:
            await asyncio.sleep(0)
        limit = min(self._timeout, max(self._timeout, DEFAULT_TIMEOUT) - self.seconds)
        task, done = asyncio.ensure_future(answer()), asyncio.Event()
        task.add_done_callback(lambda _: done.set())
        try:
            await self._clock.wait(done, limit)
        finally:
            silent = task.cancel()
            if silent:
                await asyncio.wait([task])  # a stream cannot be closed while it is being read
        if silent:
            raise TimeoutError(f"it was silent for {format_duration(round(limit))}. If it is slow, raise its `timeout`")
        result = task.result()
        self._since = self._clock.now()
        return result


class ChatModel:
    """A model that litellm does not know is taken to call tools and see images, until it refuses."""

    def __init__(self, settings: ModelSettings, secrets: Secrets, clock: Clock) -> None:
        self._settings, self._secrets, self._clock = settings, secrets, clock
        facts = known_facts(settings.name)
        window = settings.context_window or facts.get("max_input_tokens") or ASSUMED_WINDOW
        self._prompt_tokens: int = window - min(settings.max_tokens or 4096, window // 4)
        # litellm computes for milliseconds on each call, and less on each chunk. With only a few of them in each pass
        # of the event loop, a click does not wait for a hundred.
        self._calls, self._chunks = asyncio.Semaphore(1), asyncio.Semaphore(16)
        self._calls_tools = True
        self.name = settings.name
        self.sees_images = bool(facts.get("supports_vision", not facts))

    async def reply(self, prompt: Prompt, stream: bool, may_cut: bool = True) -> AsyncIterator[str | Message]:
        tokens, images = self._prompt_tokens, self.sees_images
        silence = _Silence(self._clock, self._settings.timeout)
        for attempt in itertools.count(1):
            request = self._request(prompt, tokens, images)
            try:
                async for reply in self._streamed(request, silence) if stream else self._whole(request, silence):
                    yield reply
                return
            except Exception as error:  # litellm's errors have no common base
                cause = self._secrets.mask(f"{self.name}: {failures.describe(error)}")
                log.warning("Attempt %d at %s", attempt, cause)
                pause: float | None = 0
                if isinstance(error, litellm().ContextWindowExceededError) and may_cut:
                    tokens = min(tokens, size(request["messages"])) // 2
                elif "tools" in request and failures.refuses_tools(error):
                    log.error("%s cannot call tools, so it is no longer offered any.", self.name)
                    self._calls_tools = False
                elif any(map(_has_parts, request["messages"])) and failures.refuses_an_image(error):
                    images, self.sees_images = False, not failures.refuses_all_images(error)
                else:
                    pause = failures.pause_after(error, attempt)
            if pause is None or attempt == ATTEMPTS or silence.seconds + pause > PATIENCE:
                raise ModelDown(cause)
            if pause:
                await self._clock.sleep(pause)

    async def ask(self, system: str, text: str) -> str:
        """One question, with no tools and no history. It is never cut, since a judge must see all or nothing."""
        prompt = Prompt(system, (), [Item(message={"role": "user", "content": text})])
        if size([{"content": system + text}]) > self._prompt_tokens * 0.9:
            raise ModelDown(f"{self.name}: the text does not fit the context window")
        replies = [reply async for reply in self.reply(prompt, stream=False, may_cut=False) if isinstance(reply, dict)]
        return str(replies[-1].get("content") or "")

    def _request(self, prompt: Prompt, tokens: int, images: bool) -> dict[str, Any]:
        messages = prompt.messages(tokens)
        request = connection(self._settings) | {
            "messages": messages if images else [_without_images(message) for message in messages],
            "tools": [tool.schema for tool in prompt.tools] if prompt.tools and self._calls_tools else None,
            "temperature": self._settings.temperature,
            "max_tokens": self._settings.max_tokens,
            "max_retries": 0,
        }
        return {key: value for key, value in request.items() if value is not None}

    async def _whole(self, request: dict[str, Any], silence: _Silence) -> AsyncIterator[Message]:
        yield self._message_of(await silence.broken_by(partial(litellm().acompletion, **request), self._calls))

    async def _streamed(self, request: dict[str, Any], silence: _Silence) -> AsyncIterator[str | Message]:
        opening = partial(litellm().acompletion, **request, stream=True, stream_options={"include_usage": True})
        stream, chunks, text = await silence.broken_by(opening, self._calls), [], ""
        try:
            while chunk := await silence.broken_by(partial(anext, stream, None), self._chunks):
                chunks.append(chunk)
                if chunk.choices and (more := chunk.choices[0].delta.content):
                    text += more
                    yield self._secrets.mask(text)
        finally:
            await stream.aclose()
        yield self._message_of(litellm().stream_chunk_builder(chunks))

    def _message_of(self, response: Any) -> Message:
        message: Message = self._secrets.mask_all(response.choices[0].message.model_dump(exclude_none=True))
        for call in message.get("tool_calls") or ():
            call["function"] = {"name": "", "arguments": "{}"} | call["function"]
        if not message.get("tool_calls"):
            message.pop("tool_calls", None)
            message.setdefault("content", "")
        return message


def connection(settings: ModelSettings) -> dict[str, Any]:
    """The arguments that tell litellm where a model is."""
    key = settings.api_key and settings.api_key.get_secret_value()
    return {"model": settings.name, "api_base": settings.api_base, "api_key": key, "timeout": settings.timeout}


def _has_parts(message: Message) -> bool:
    return isinstance(message.get("content"), list)


def _without_images(message: Message) -> Message:
    if not _has_parts(message):
        return message
    texts = (part.get("text", "[an image that you cannot see]") for part in message["content"])
    return message | {"content": "\n".join(texts)}
