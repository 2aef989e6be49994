"""One claimed turn, from its message to its answer or its card."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from gateway.agent.loop.advance import advance
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.events import Answered, Calling, GaveUp, Text, Waiting
from gateway.agent.loop.turn import Call, Deferred, Item, Turn
from gateway.config.project import Seed
from gateway.core.addresses import Address
from gateway.core.places import place_of
from gateway.core.tool.execution import Result, shorten
from gateway.features.handoff.tools import HandedOff
from gateway.features.usage import budgets
from gateway.features.usage.models import chat_model
from gateway.llm.client.fallback import NamedModel
from gateway.llm.client.meter import Meter
from gateway.pipeline.turns import endings, middleware
from gateway.pipeline.turns.answers import AnswerSteps, kept_at_stop
from gateway.pipeline.turns.executor import CallExecutor, Stopped
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.proactive import RunSteps
from gateway.pipeline.turns.progress import LiveStatus
from gateway.pipeline.turns.steering import steer
from gateway.pipeline.turns.toolset import toolset
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Runtime
from gateway.storage.db.documents import OutcomeStatus
from gateway.storage.queue import turns
from gateway.storage.queue.recap import sentences
from gateway.storage.queue.turns import Claim
from gateway.storage.telemetry import instrumentation

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TurnOptions:
    """What the submitter of a turn brings to it. None of this is stored.

    `middleware` is applied in order, and by default is the seed's own. `history` takes the place of the stored one.
    Every model call that the turn causes is charged to `meter`. With `cancels_tools`, a cancelled submitter does not
    leave a running tool to finish.
    """

    middleware: Sequence[Callable[[TurnContext, Agent], Agent]] = (middleware.apply,)
    history: Sequence[Sequence[Item]] | None = None
    meter: Meter = field(default_factory=Meter)
    cancels_tools: bool = False


class Steps(Protocol):
    """What comes before and after the loop. It differs between a turn that answers somebody and a run that posts."""

    async def open(self) -> Turn | None:
        """The turn for the loop. None means that it needs no model, and has been put down."""

    async def apply(self, turn: Turn, agent: Agent) -> Agent: ...

    async def conclude(self, turn: Turn, text: str, model: NamedModel) -> bool:
        """Put down a turn that the model has answered. Returns False if its text could not be used."""


class TurnRunner:
    def __init__(self, runtime: Runtime, claim: Claim, seed: Seed, options: TurnOptions) -> None:
        self._runtime, self._store, self._claim, self._seed = runtime, runtime.store, claim, seed
        turn = claim.row.turn
        address, run = Address.parse(turn.address), claim.row.origin.run
        place = place_of(address) if run else claim.conversation.place
        self._ctx = ctx = TurnContext(runtime, seed, address, place, turn.requester, turn.id, run, options.meter)
        self._options = options
        self._screens = screens = TurnGuardrails(ctx)
        self._steps: Steps = RunSteps(ctx, claim, run, screens) if run else AnswerSteps(ctx, claim, screens)
        self._stream = seed.settings.stream and screens.allows_streaming
        self._progress = LiveStatus(runtime, claim, self._stream, partial(screens.chunk, turn))
        self._opened: Turn | None = None
        self._interruption = asyncio.timeout(None)
        self._interrupted, self._calls_running = False, 0

    async def run(self) -> None:
        with instrumentation.turn(self._seed.id, self._claim.row.id, self._claim.row.conversation) as watched:
            try:
                async with self._interruption:
                    watched.outcome = await self._advance()
            except HandedOff as ended:
                watched.outcome = "handed over"
                await self._store.write(endings.hand_over, self._runtime.project, self._claim, ended.turn)
            except (Stopped, TimeoutError) as error:
                if isinstance(error, TimeoutError) and not self._interruption.expired():
                    raise
                await self._end_interrupted()

    def interrupt(self) -> None:
        """Cuts a model call at once. A tool is left to finish, so that its outcome is known."""
        self._interrupted = True
        if not self._calls_running:
            with contextlib.suppress(RuntimeError):  # it is ending already
                self._interruption.reschedule(0)

    async def _end_interrupted(self) -> None:
        turn, kept = self._opened, None
        is_stopped = await self._store.read(turns.is_stopping, self._claim)
        if is_stopped and (unfinished := self._progress.unfinished):
            turn, text = unfinished
            kept = await kept_at_stop(self._ctx, self._claim, self._screens, turn, text)
        await self._store.write(endings.interrupt, self._runtime.project, self._claim, turn, kept)

    async def _advance(self) -> str:
        """Returns the outcome, for the log and the metrics."""
        runtime, claim, settings = self._runtime, self._claim, self._seed.settings
        if not claim.row.turn.items and (refusal := await budgets.refusal(self._ctx)):
            return await self._give_up(GaveUp.after(claim.row.turn, refusal))
        stream, progress = self._stream, self._progress
        async with progress.shown():
            if not (turn := await self._steps.open()):
                return "skipped"
            self._opened = turn
            model = await chat_model(self._ctx)
            history = await self._history(turn)
            agent = Agent(model, self._executor, history=history, max_steps=settings.limits.max_steps, stream=stream)
            steering = partial(steer, self._ctx, claim, self._screens)
            agent = replace(agent, concurrent_tools=self._concurrent_tools, steer=steering)
            for apply in self._options.middleware:
                agent = apply(self._ctx, agent)
            agent = await self._steps.apply(turn, agent)
            async for event in advance(turn, agent):
                if isinstance(event, Text | Calling):
                    progress.note(event)
        match event:
            case Waiting(turn, approval):
                await self._store.write(endings.wait, runtime.project, claim, turn, approval)
                log.info("%s waits for a decision on the request %s.", turn.seed, approval)
                return "waiting"
            case Answered(turn, text):
                return "answered" if await self._steps.conclude(turn, text, model) else "failed"
            case GaveUp():
                return await self._give_up(event)
        raise AssertionError(f"The loop ended with {type(event).__name__}.")

    async def _history(self, turn: Turn) -> Sequence[Sequence[Item]]:
        """What a guardrail would take out of a message stays out of a submitted history too."""
        if self._claim.row.origin.history:
            return [await self._screens.sanitized(turn, items) for items in self._claim.history]
        if self._options.history is None:
            return self._claim.history

        async def sanitized(item: Item) -> Item:
            return (await self._screens.sanitized(turn, [item]))[0] if item.message["role"] == "user" else item

        return [[await sanitized(item) for item in items] for items in self._options.history]

    async def _give_up(self, event: GaveUp) -> str:
        origin, reason = self._claim.row.origin, event.reason
        cause = f"({shorten(event.detail, 300)})" if event.detail and not origin.public else ""
        say = self._ctx.wording.say
        told, retry = say(event.notice, **event.values), event.advice and say(event.advice)
        # In a chat the cause counts as advice, since a provider's error often says to try again.
        notice, advice = (sentences(reason, cause), "") if origin.run else (told, sentences(cause, retry))
        status: OutcomeStatus = "failed" if event.cause else "step limit"
        if isinstance(event.cause, budgets.OverBudget):
            status = "over budget"
        project = self._runtime.project
        await self._store.write(endings.fail, project, self._claim, notice, reason, event.turn, advice, status)
        return "failed"

    async def _concurrent_tools(self) -> set[str]:
        return {name for name, tool in (await toolset(self._ctx)).items() if tool.concurrent}

    async def _executor(self, turn: Turn, call: Call) -> Result | Deferred:
        return await CallExecutor(self._ctx, self._claim, turn, self._uninterruptible).through(call)

    @contextlib.contextmanager
    def _uninterruptible(self) -> Iterator[None]:
        if self._interrupted:
            raise Stopped
        self._calls_running += 1
        try:
            yield
        finally:
            self._calls_running -= 1
            if self._interrupted:
                self.interrupt()
