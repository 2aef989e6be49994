"""What a program adds to one turn, by wrapping its model and executor: hooks, limits, streaming and `output`."""

import contextlib
import logging
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import replace
from functools import partial

from gateway.agent.loop.agent import Agent, Model, ModelDown, ToolExecutor
from gateway.agent.loop.events import Text
from gateway.agent.loop.prompt import Prompt, overflow, size
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Deferred, Item, Message, Turn
from gateway.app.sdk import hitl_callback, hooks
from gateway.app.sdk.calls.observability import Trace
from gateway.app.sdk.calls.supervisor import Supervisor
from gateway.app.sdk.errors import HookError, ModelError
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.app.sdk.results import ApprovalRequest, Fallback, Hop, ToolCall, as_given
from gateway.app.sdk.streams import Listener, Part, Pieces
from gateway.core.tool.execution import CANCELLED, Result
from gateway.features.usage.budgets import CHAT, FALLBACK
from gateway.llm.client.client import ChatModel
from gateway.llm.client.usage import ModelCall, Usage

log = logging.getLogger(__name__)


class RunHooks(Supervisor):
    """A program's hooks and limits for one turn. `last` is the latest of the model calls that answer it."""

    def __init__(
        self, setup: Setup, request: TurnRequest, listener: Listener | None = None, outer: Supervisor | None = None
    ) -> None:
        self.setup, self.request, self._listener = setup, request, listener
        self.trace = Trace(setup.observability)
        super().__init__(setup.controls, outer, self.trace.model_call, self._intercept)
        self.pieces = Pieces(listener) if listener else None
        self.last: ModelCall | None = None
        self._hops: list[Hop] = []
        self._failure: ModelDown | None = None
        self._recalled: str | None = None

    @property
    def max_steps(self) -> int:
        return min(self.request.seed.settings.limits.max_steps, super().max_steps)

    @property
    def model(self) -> Hop:
        return self._hops[-1] if self._hops else Hop("", "", ok=False)

    @property
    def fallback(self) -> Fallback | None:
        moved_on = any(not hop.ok for hop in self._hops[:-1])
        return Fallback(tuple(self._hops), self.model.provider, self.model.model) if moved_on else None

    @property
    def screens_answers(self) -> bool:
        seed = self.request.seed
        return bool(seed.policy.level.auditor or seed.settings.security.guardrails)

    def begin(self) -> None:
        """The time that loading an SDK took is not the turn's."""
        self.meter.started = time.monotonic()

    def apply(self, agent: Agent) -> Agent:
        """A text that may yet be changed or rejected is not streamed."""
        setup, model = self.setup, _HookedModel(self, agent.model)
        stream = bool(agent.stream and self.pieces and not (setup.shape or setup.on_after_generation))
        history = self._within_limit(agent.history) if self.request.history is None else agent.history
        executor = partial(self._executor, agent.executor)
        applied = replace(
            agent, model=model, executor=executor, history=history, max_steps=self.max_steps, stream=stream
        )
        return applied.with_source(self._add_own).with_source(model.note_turn)

    async def consult(self, request: ApprovalRequest) -> hitl_callback.Decision:
        return await self.decide(self.setup.hitl, request)

    async def tell(self, part: Part) -> None:
        """Of a tool call, before it and after it."""
        if self._listener:
            self._listener(part)

    async def amended(self, prompt: Prompt, model: str, turn: Turn | None = None) -> Prompt:
        """As `on_before_generation` leaves it. With no `turn`, the request is one on the side."""
        if not (hook := self.setup.on_before_generation):
            return prompt
        request, step = (turn.request, turn.steps) if turn else ("", 0)
        with self.halting("on_before_generation"):
            return await hooks.before_generation(hook, prompt, Hop.of(model, ok=True), request, step, bool(turn))

    @contextlib.contextmanager
    def halting(self, hook: str) -> Iterator[None]:
        """A hook may be a redactor, so nothing goes on without it. Its error may quote text, and is not stored."""
        try:
            yield
        except Exception as error:
            self.halt = halt = HookError(f"`{hook}` raised {type(error).__name__}, so the call was stopped.")
            halt.__cause__ = error
            raise ModelDown(str(halt)) from None

    async def _intercept(
        self, model: ChatModel, role: str, prompt: Prompt, stream: bool
    ) -> AsyncGenerator[str | Message]:
        """A request on the side, such as a judge's or a team's, passes `on_before_generation` and no more."""
        if role in (CHAT, FALLBACK):
            replies = self._answer(model, prompt, stream)
        else:
            replies = model.reply(await self.amended(prompt, model.name), stream)
        async with contextlib.aclosing(replies):
            async for reply in replies:
                yield reply

    async def _answer(self, model: ChatModel, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        """Text that a program has been given cannot be taken back, so a broken stream does not start over."""
        failure, self._failure = self._failure, None
        if failure and self.setup.on_fallback:
            try:
                await hooks.called(self.setup.on_fallback, ModelError(str(failure)), model.name)
            except Exception:
                log.exception("on_fallback failed, and is ignored")
        model = model.using(self.setup.sampling, on_call=partial(setattr, self, "last"), restarts=False)
        if 0 < (left := (self.meter.allowance - self.meter.used).tokens or 0) < model.longest_reply:
            model = model.using({"max_tokens": int(left)})
        try:
            async with contextlib.aclosing(model.reply(prompt, stream)) as replies:
                async for reply in replies:
                    yield reply
        except ModelDown as error:
            self._failure = error
            self._hops.append(Hop.of(model.name, ok=False))
            raise
        if self.model != (hop := Hop.of(model.name, ok=True)):
            self._hops.append(hop)

    def _within_limit(self, history: Sequence[Sequence[Item]]) -> Sequence[Sequence[Item]]:
        room = self.setup.history.max_tokens if self.setup.history else 0
        return history[overflow([size([item.message for item in items]) for items in history], room, room) :]

    async def _add_own(self, turn: Turn, prompt: Prompt) -> Prompt:
        if (provider := self.setup.memory_provider) and self._recalled is None:
            self._recalled = self.setup.secrets.mask(await hooks.recall(provider, turn.request))
        prompt = prompt.instruct(self.setup.shape.instruction) if self.setup.shape else prompt
        return prompt.note(self._recalled or "")

    async def _executor(self, executor: ToolExecutor, turn: Turn, call: Call) -> Result | Deferred:
        """A call that resumes has been through the hook, and runs as the reviewers saw it."""
        started, hook = time.time(), None if turn.deferred else self.setup.on_before_tool_execution
        asked = ToolCall(call.tool, as_given(call.arguments))
        await self.tell(Part("tool-call", call=asked))
        step = await hooks.before_tool(hook, call, turn.steps - 1) if hook else call
        if not turn.deferred and self.must_stop():
            step = CANCELLED
        result = await executor(turn, step) if isinstance(step, Call) else step
        self.trace.tool_call(call.tool, result.ending if isinstance(result, Result) else "waiting", started)
        if isinstance(result, Result):
            await self.tell(Part("tool-result", call=replace(asked, result=result.text, ok=result.ending == "done")))
        return result


class _HookedModel:
    """The turn's model, between the program's hooks."""

    _turn: Turn

    def __init__(self, run: RunHooks, model: Model) -> None:
        self._run, self._setup, self._model = run, run.setup, model

    async def note_turn(self, turn: Turn, prompt: Prompt) -> Prompt:
        self._turn = turn
        return prompt

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        run, turn = self._run, self._turn
        prompt = await run.amended(prompt, getattr(self._model, "name", ""), turn)
        for retries_left in range(self._setup.controls.max_validation_retries, -1, -1):
            async with contextlib.aclosing(self._attempt(prompt, stream)) as replies:
                async for reply in replies:
                    if isinstance(reply, str):
                        if run.pieces:
                            run.pieces.grow(Text(turn, reply).text)
                        yield reply
                    else:
                        message = await self._amended(reply)
            if not (retries_left and (objection := self._objection(message))):
                break
            retry = (Item(message=message), Item(message={"role": "user", "content": objection}))
            prompt = replace(prompt, current=(*prompt.current, *retry))
        if stream and run.pieces:
            run.pieces.end_step(without_reasoning(message.get("content") or ""))
        yield message

    async def _attempt(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        run = self._run
        if run.must_stop():
            raise ModelDown(str(run.halt))
        try:
            async for reply in self._model.reply(prompt, stream):
                yield reply
        except ModelDown as error:
            run.halt = ModelError(str(error))
            raise

    async def _amended(self, message: Message) -> Message:
        if not (hook := self._setup.on_after_generation):
            return message
        last = self._run.last
        with self._run.halting("on_after_generation"):
            message = await hooks.after_generation(hook, message, last.usage if last else Usage(), self._turn.steps)
        return (
            message | {"content": self._setup.secrets.mask(message["content"])} if message.get("content") else message
        )

    def _objection(self, message: Message) -> str | None:
        shape = None if message.get("tool_calls") else self._setup.shape
        return shape.objection(without_reasoning(message["content"])) if shape else None
