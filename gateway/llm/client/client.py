"""One model, with its retries, whichever backend carries its requests."""

import asyncio
import contextlib
import itertools
import logging
import uuid
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from channels.fields import without_none
from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt, size
from gateway.agent.loop.turn import Item, Message
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.llm.client import claude, failures, history, schemas
from gateway.llm.client.backends import Backend, Callback, Completion, ModelRequest, Options
from gateway.llm.client.failures import texts_in
from gateway.llm.client.idle_timeout import IdleTimeout
from gateway.llm.client.prices import priced
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import CUT_OFF, FAILED, ModelCall, OnCall, Usage
from gateway.llm.client.written_calls import before_written_call, has_written_call

log = logging.getLogger(__name__)

ATTEMPTS = 5
PATIENCE = 45  # seconds without a word from the model, after which no further attempt starts
ASSUMED_WINDOW = 32_000
ASSUMED_REPLY = 4096
# Each draft is scanned whole, so one for every piece would cost the square of an answer's length.
DRAFT_GROWTH, DRAFT_EVERY = 1.01, 0.2
MOST_WRITTEN_CALLS = 3
NOT_A_CALL = (
    "Your last reply held a tool call written as text, so it was not shown and nothing ran. Call a tool only through "
    "the tool-calling interface. To show such text to a person, put it in a code block, after a sentence."
)


@dataclass
class Abilities:
    """What a model can do.

    What litellm does not list is assumed, until the model refuses it.
    """

    sees_images: bool = True
    window: int | None = None
    calls_tools: bool = True
    takes_temperature: bool = True
    takes_any_roles: bool = True

    @classmethod
    def listed(cls, facts: Mapping[str, Any]) -> Self:
        return cls(bool(facts.get("supports_vision", not facts)), facts.get("max_input_tokens"))


@dataclass(frozen=True)
class ChatModel:
    """A chat model, with retries.

    The pool has one for each model. A caller takes its own view of it with `using`.

    A `hasty` one gives up at once where another model could take over. Unless it `restarts`, a reply that has
    begun to stream is not tried again.
    """

    settings: ModelSettings
    backend: Backend
    abilities: Abilities
    secrets: Secrets = field(repr=False)
    clock: Clock
    options: Options = field(default_factory=dict)
    listeners: tuple[OnCall, ...] = ()
    hasty: bool = False
    restarts: bool = True

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def sees_images(self) -> bool:
        return self.abilities.sees_images

    @property
    def longest_reply(self) -> int:
        return self.options.get("max_tokens") or self.settings.max_tokens or ASSUMED_REPLY

    @property
    def longest_prompt(self) -> int:
        window = self.settings.context_window or self.abilities.window or ASSUMED_WINDOW
        return window - min(self.longest_reply, window // 4)

    def using(
        self, options: Options | None = None, on_call: OnCall | None = None, hasty: bool = False, restarts: bool = True
    ) -> Self:
        """Each adds to what an earlier `using` set. `options` override the settings. `on_call` hears every request."""
        return replace(
            self,
            options={**self.options, **without_none(options or {})},
            listeners=(*self.listeners, on_call) if on_call else self.listeners,
            hasty=hasty or self.hasty,
            restarts=restarts and self.restarts,
        )

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        """A reply that holds a tool call as text is neither shown nor run: the model is asked again."""
        tools, kept = {tool.name for tool in prompt.tools}, ""
        for asked in range(MOST_WRITTEN_CALLS):
            shown = kept
            async with contextlib.aclosing(self._retried(prompt.note(NOT_A_CALL if asked else ""), stream)) as replies:
                async for reply in replies:
                    if not isinstance(reply, str):
                        message = reply
                    elif (draft := kept + before_written_call(reply, tools)).strip() and draft != shown:
                        yield (shown := draft)
            schemas.restore_names(message, prompt.tools)
            text = message.get("content") or ""
            if has_written_call(text, tools):
                if "tool_calls" not in message:
                    log.warning("%s wrote a tool call as text.", self.name)
                    kept = "" if self.restarts else shown
                    continue
                text = before_written_call(text, tools)
            if stream and kept + text != shown and text:
                yield kept + text
            yield message | {"content": kept + text} if kept or "content" in message else message
            return
        cause = f"{self.name}: it keeps writing tool calls as text. Check that its server parses tool calls"
        raise (failures.CallFailed if kept else failures.Unavailable)(cause)

    async def _retried(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        tokens, images, streamed = self._room_for(prompt), self.sees_images, False
        idle = IdleTimeout(self.clock, self.settings.timeout)
        request = self._request(prompt, tokens, images, thinking := True)
        for attempt in itertools.count(1):
            try:
                async with contextlib.aclosing(self._attempt(request, stream, idle)) as replies:
                    async for reply in replies:
                        streamed = True
                        yield reply if thinking or isinstance(reply, str) else claude.after_refusal(reply)
                return
            except Exception as error:  # the SDKs' errors have no common base
                cause, remedy = self._cause(error, request), failures.remedy_for(error)
                log.warning("Attempt %d at %s", attempt, cause)
                replaceable = failures.is_replaceable(error) and not streamed
                failure = failures.OutOfService if failures.is_lasting(error) else failures.Unavailable
                if failures.is_too_long(error) and not prompt.whole:
                    tokens = min(tokens, size(request.messages)) // 2
                elif any(map(history.has_image, request.messages)) and failures.refuses_an_image(error):
                    images, self.abilities.sees_images = False, not failures.refuses_all_images(error)
                else:
                    self._learn_from(error)
                thinking = thinking and not failures.refuses_thinking(error)
                refused, request = request, self._request(prompt, tokens, images, thinking)
                if streamed and not self.restarts:
                    pause: float | None = None
                elif request != refused:
                    pause = 0
                else:
                    pause = None if self.hasty and replaceable else failures.pause_after(error, attempt)
            if pause is None or attempt == ATTEMPTS or idle.seconds + pause > PATIENCE:
                raise (failure if replaceable else failures.CallFailed)(cause, remedy)
            if pause:
                await self.clock.sleep(pause)

    def _learn_from(self, error: Exception) -> None:
        if failures.refuses_temperature(error):
            log.error("%s refuses this `temperature`, so none is sent. Remove it from the settings.", self.name)
            self.abilities.takes_temperature = False
        elif failures.refuses_tools(error):
            log.error("%s cannot call tools, so it is no longer offered any.", self.name)
            self.abilities.calls_tools = False
        elif failures.wants_alternating_roles(error):
            self.abilities.takes_any_roles = False

    def _cause(self, error: Exception, request: ModelRequest) -> str:
        # The history may hold the notice of an earlier failure, which would make this one pass for an echo.
        sent = (text for text in texts_in(request.messages) if f"({self.name}: " not in text)
        return self.secrets.mask(f"{self.name}: {failures.describe(error, sent)}")

    def _room_for(self, prompt: Prompt) -> int:
        if prompt.whole and prompt.tokens > self.longest_prompt * 0.9:
            raise ModelDown(f"{self.name}: the text does not fit the context window")
        return self.longest_prompt

    def _request(self, prompt: Prompt, tokens: int, images: bool, thinking: bool) -> ModelRequest:
        if isinstance(self.backend, Callback):
            prompt = prompt.with_notes_in_system()
        messages = list(history.sendable(prompt.messages(tokens)))
        if not images:
            messages = [history.without_images(message) for message in messages]
        if not self.abilities.takes_any_roles:
            messages = history.alternating(messages)
        tools = [schemas.offered(tool) for tool in prompt.tools] if self.abilities.calls_tools else []
        options = {"temperature": self.settings.temperature, "max_tokens": self.settings.max_tokens, **self.options}
        if not self.abilities.takes_temperature:
            options["temperature"] = None
        if not tools:
            options |= {"tool_choice": None, "parallel_tool_calls": None}
        options = without_none(options)
        if not claude.is_claude(self.name):
            return ModelRequest(claude.for_other_models(messages), tools, options)
        kept = messages if thinking else list(map(claude.without_thinking, messages))
        messages, digest = claude.with_fresh_thinking(self.name, tools, kept)
        return ModelRequest(claude.marked(messages), tools, options, digest)

    async def _attempt(self, request: ModelRequest, stream: bool, idle: IdleTimeout) -> AsyncGenerator[str | Message]:
        started, text = self.clock.monotonic(), ""
        drafted, drafted_at = 0, started
        try:
            async with contextlib.aclosing(self.backend.complete(request, stream, idle)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Completion):
                        whole = piece
                        continue
                    text, now = text + piece, self.clock.monotonic()
                    if len(text) >= drafted * DRAFT_GROWTH or now >= drafted_at + DRAFT_EVERY:
                        drafted, drafted_at = len(text), now
                        yield self.secrets.mask(text)
        except (Exception, asyncio.CancelledError, GeneratorExit) as error:
            if text or failures.may_be_billed(error):
                self._report(started, CUT_OFF, priced(self.settings, _estimate(request, {"content": text})))
            else:
                self._report(started, FAILED, Usage())
            raise
        message = _tidied(self.secrets.mask_all(whole.message), whole.finish_reason in ("length", "content_filter"))
        usage = whole.usage if whole.usage.total_tokens else _estimate(request, message)
        finish_reason = whole.finish_reason or ("tool_calls" if "tool_calls" in message else "stop")
        self._report(started, finish_reason, priced(self.settings, usage))
        if self.hasty and finish_reason == "content_filter" and not text:
            raise failures.Unavailable("its content filter withheld the answer")
        yield claude.bound(message, request.digest)

    def _report(self, started: float, finish_reason: str, usage: Usage) -> None:
        seconds = self.clock.monotonic() - started
        call = ModelCall(self.name, usage, finish_reason, self.clock.now() - seconds, seconds)
        for listener in self.listeners:
            try:
                listener(call)
            except Exception:  # it must not pass for the model's failure, which would be tried again
                log.exception("A listener to model calls failed")


def question(system: str, text: str) -> Prompt:
    """It has no tools and no history, and is never cut, since a judge must see all or nothing."""
    return Prompt(system, (), [Item(message={"role": "user", "content": text})], whole=True)


def connection(settings: ModelSettings) -> dict[str, Any]:
    """The arguments that tell litellm where a model is."""
    key = settings.api_key and settings.api_key.get_secret_value()
    return {"model": settings.name, "api_base": settings.api_base, "api_key": key, "timeout": settings.timeout}


def _estimate(request: ModelRequest, reply: Message) -> Usage:
    return Usage(size(request.messages) + size(request.tools), size([reply]) if any(reply.values()) else 0)


def _tidied(message: Message, cut_short: bool) -> Message:
    for call in (calls := message.get("tool_calls") or []):
        # A call that was cut before its arguments must not run as one that has none.
        empty = "{" if cut_short and call is calls[-1] else "{}"
        function = {"name": call["function"].get("name") or "", "arguments": call["function"].get("arguments") or empty}
        call.update(id=call.get("id") or uuid.uuid4().hex[:9], type="function", function=function)
    if not calls:
        message.pop("tool_calls", None)
        message.setdefault("content", "")
        message |= {history.CUT_SHORT: True} if cut_short else {}
    return message
