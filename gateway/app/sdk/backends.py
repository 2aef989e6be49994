"""A library call from end to end: its turn goes to an engine, and the outcome comes back as an `Answer`."""

import asyncio
import json
import threading
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.app.sdk import hitl_callback, hooks
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.calls.voice import Voice
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.models import demand_a_model
from gateway.app.sdk.options.setup import Setup
from gateway.app.sdk.results import Answer, FinishReason, calls_of
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.places import conversation_id
from gateway.core.tool.execution import Overrun, Result
from gateway.hitl.approvals.decisions import Refusal
from gateway.llm.client.pool import load_sdks
from gateway.pipeline.engine import Engine
from gateway.pipeline.turns import middleware, overruns, submissions
from gateway.pipeline.turns.runner import TurnOptions
from gateway.pipeline.turns.submissions import TurnResult
from gateway.runtime.context import TurnContext
from gateway.runtime.factory import build_runtime
from gateway.runtime.runtime import Runtime
from gateway.storage import project_data
from gateway.storage.audit import chain
from gateway.storage.audit.keys import PUBLIC_KEY
from gateway.storage.audit.query import Filter, entries
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import Tx, new_id

_FINISH_REASONS: dict[str, FinishReason] = {
    "answered": "stop",
    "empty": "stop",
    "blocked": "blocked",
    "waiting": "waiting",
    "step limit": "tool-calls",
}

_Wait = Callable[[TurnOptions], Awaitable[TurnResult]]


class Backend:
    """A program's client of an engine. The calls of one conversation take turns."""

    def __init__(self, engine: Callable[[], Engine]) -> None:
        self.engine = engine
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        self._exported, self._exporting = 0, threading.Lock()

    async def call(
        self, run: RunHooks, earlier: Turn | None = None, start: Callable[[], Awaitable[object]] | None = None
    ) -> Answer:
        """Submit the request as a new turn, or else follow an `earlier` one, which `start` may queue."""
        setup, request = run.setup, run.request
        is_gateway = setup.surface is Surface.GATEWAY
        if not (is_gateway or setup.callback or request.seed.settings.model):
            await demand_a_model()
        if not setup.callback:  # now, so that its seconds count against no deadline
            await load_sdks(
                request.seed.settings.model or setup.project.settings.model, *request.seed.settings.chat_models
            )
        engine = self.engine()
        voice = Voice(run, engine.runtime if is_gateway else None)
        run.begin()
        try:
            with run.trace.span(setup.surface):
                if turn := earlier:
                    wait: _Wait = partial(engine.follow, turn, start=start)
                else:
                    turn = request.turn(new_id(16), engine.runtime.secrets.mask(await voice.transcript()))
                    wait = partial(engine.submit, turn, untrusted=request.untrusted, guardrails=setup.guardrails)
                result, provenance = await self._attend(engine, run, turn, wait)
                answer = await voice.spoken(replace(_answer(run, engine.runtime, result), **provenance))
                await _remember(run, result.turn, answer)
        finally:
            about = {"sessionId": request.session, "personaId": request.seed.id, "userId": request.requester.id}
            run.trace.enter_in_ledger(run.meter.usage, run.model, about | {"source": setup.surface})
        if run.pieces:
            run.pieces.end(answer.text)
        return answer

    async def _attend(
        self, engine: Engine, run: RunHooks, turn: Turn, wait: _Wait
    ) -> tuple[TurnResult, dict[str, Any]]:
        """Also gives the answer's provenance. Other turns' entries may lie between this one's, so none has its text."""
        store, provenance, result = engine.runtime.store, run.setup.provenance, None
        async with self._locks.setdefault(conversation_id(turn.seed, turn.address), asyncio.Lock()):
            since, _ = await store.read(chain.head) if provenance else (0, "")
            async with run.in_time():
                result = await wait(turn_options(run, engine.runtime))
            result = result or await engine.result(turn.id)
        if not provenance:
            return result, {}
        if provenance.export:
            await asyncio.to_thread(self._export, store, provenance.export)
        found = await asyncio.to_thread(list, entries(store, Filter(after=since)))
        bare = tuple({key: value for key, value in entry.items() if key not in ("text", "salt")} for entry in found)
        return result, {"provenance": bare, "public_key": await store.read(Tx.recall, PUBLIC_KEY)}

    def _export(self, store: Store, path: Path) -> None:
        """The whole chain, as `audit export` writes it: afresh the first time, and then what is new."""
        try:
            with self._exporting, path.open("a" if self._exported else "w", encoding="utf-8") as file:
                for entry in entries(store, Filter(after=self._exported)):
                    file.write(json.dumps(entry) + "\n")
                    self._exported = entry["seq"]
        except OSError as error:
            raise ActionError(f"The provenance cannot be written to {path}: {error.strerror}.") from None


class InMemoryBackend(Backend):
    """A backend with an engine of its own, over a store in memory.

    The data outlasts an event loop, so a script may call `asyncio.run` more than once.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(self._engine_of_this_loop)
        self._setup, self._clock = setup, Clock()
        self._data = project_data.in_memory(setup.project, self._clock)
        weakref.finalize(self, self._data.store.close)
        self._engines: dict[asyncio.AbstractEventLoop, Engine] = {}
        self._overruns: list[Overrun] = []
        self._under_way, self._closed = 0, False

    @property
    def store(self) -> Store:
        self._check_open()
        return self._data.store

    async def close(self) -> None:
        if engine := self._engines.pop(asyncio.get_running_loop(), None):
            await engine.worker.close(grace=0)
            await engine.runtime.aclose()
        self._closed = True

    async def _attend(
        self, engine: Engine, run: RunHooks, turn: Turn, wait: _Wait
    ) -> tuple[TurnResult, dict[str, Any]]:
        """It returns once whatever the turn set off in the background is done, too."""
        self._under_way += 1
        try:
            await overruns.collect(engine.runtime)
            attended = await super()._attend(engine, run, turn, wait)
            await engine.runtime.settle()
            return attended
        finally:
            self._under_way -= 1
            if not self._closed and run.request.history is not None:
                self.store.write_now(submissions.delete_conversation, conversation_id(turn.seed, turn.address))
            if not (self._closed or self._under_way):
                self.store.write_now(submissions.compact, keep_audit=bool(self._setup.provenance))

    def _engine_of_this_loop(self) -> Engine:
        self._check_open()
        if (loop := asyncio.get_running_loop()) not in self._engines:
            setup = self._setup
            runtime = build_runtime(setup.project, self._data, setup.secrets, self._clock, callback=setup.callback)
            runtime.overruns = self._overruns
            self._engines = {loop: Engine(runtime)}
        return self._engines[loop]

    def _check_open(self) -> None:
        if self._closed:
            raise ActionError("This agent is closed. Make a new one.")


def turn_options(run: RunHooks, runtime: Runtime) -> TurnOptions:
    """A Gateway lets a running tool finish, so that its outcome is known. An agent leaves nothing running."""
    durable, system = run.setup.surface is Surface.GATEWAY, run.request.system

    async def instruct(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.instruct(runtime.secrets.mask(system or ""))

    def plain(ctx: TurnContext, agent: Agent) -> Agent:
        return replace(agent, tools=list(ctx.seed.tools.values())).with_source(instruct)

    def review(ctx: TurnContext, agent: Agent) -> Agent:
        async def executor(turn: Turn, call: Call) -> Result | Deferred:
            while isinstance(result := await agent.executor(turn, call), Deferred) and await decided(result.approval):
                turn = turn.replace(deferred=result)
            return result

        return replace(agent, executor=executor) if run.setup.hitl or not durable else agent

    async def decided(id: str) -> bool:
        """`hitl` has one vote, the operator's. Where that is not enough, the call waits for the others."""
        approval = await runtime.store.read(lambda tx: tx.one(Approval, id=id))
        if all(vote.real_id != OPERATOR.id for vote in approval.votes):
            decision = await run.consult(hitl_callback.request_of(runtime.project, approval))
            refused = await hitl_callback.vote(runtime, approval, OPERATOR, decision)
            if isinstance(refused, Refusal) and (decision.arguments or not durable):
                await hitl_callback.vote(runtime, approval, OPERATOR, hitl_callback.Decision(False, refused.why))
        return await runtime.store.read(lambda tx: tx.one(Approval, id=id).status != Status.PENDING)

    stack = (review, middleware.apply if system is None else plain, lambda _, agent: run.apply(agent))
    return TurnOptions(stack, run.request.history, run.meter, cancels_tools=not durable)


def _answer(run: RunHooks, runtime: Runtime, result: TurnResult) -> Answer:
    """A turn with no outcome was cut short by its deadline."""
    setup, turn, outcome = run.setup, result.turn, result.outcome
    reason = _FINISH_REASONS.get(outcome.status, "limit") if outcome else "limit"
    failure = ActionError(f"The turn has no answer: {outcome.cause}") if outcome and reason == "limit" else None
    if (problem := run.halt or failure or run.limit_reached()) and setup.controls.raises(problem):
        raise problem
    if outcome and reason not in ("limit", "tool-calls"):
        text = "" if outcome.status == "empty" else outcome.text
    else:  # the model's last words, before any notice. Where answers are screened, these were not.
        said = turn.replace(items=turn.items[:-1] if outcome else turn.items).messages("assistant")
        words = next((each["content"] for each in reversed(said) if each.get("content")), "")
        text = "" if run.screens_answers else without_reasoning(words)
    return Answer(
        id=turn.id,
        text=text,
        finish_reason="length" if reason == "stop" and run.last and run.last.finish_reason == "length" else reason,
        tool_calls=calls_of(turn, result.calls),
        usage=run.meter.usage,
        provider=run.model.provider,
        model=run.model.model,
        fallback=run.fallback,
        output=setup.shape.parse(text) if setup.shape and reason in ("stop", "tool-calls") else None,
        untrusted=turn.untrusted or run.request.untrusted,
        files=result.files,
        approvals=tuple(hitl_callback.request_of(runtime.project, each) for each in result.approvals),
        signed=outcome.signed if outcome else None,
        trace=run.trace.events,
    )


async def _remember(run: RunHooks, turn: Turn, answer: Answer) -> None:
    """What the provider gives back counts as trusted, so it is never told what is not."""
    if (provider := run.setup.memory_provider) and answer.finish_reason in ("stop", "length"):
        if not run.request.untrusted:
            await hooks.observe(provider, "user", turn.request)
        if not answer.untrusted:
            await hooks.observe(provider, "assistant", answer.text)
