"""Runs scenarios, each on a store of its own in memory."""

import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from dataclasses import dataclass

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message, Turn
from gateway.app.scenarios import expectations
from gateway.app.scenarios.expectations import Observed
from gateway.app.scenarios.files import ScenarioFile
from gateway.app.scenarios.scenario import Step
from gateway.app.scenarios.stand_ins import Script, StandIns, isolated
from gateway.app.scenarios.timeline import timeline
from gateway.config.project import Project
from gateway.config.variables import placeholders_in
from gateway.core.addresses import CONSOLE, Address
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.people import ANYONE, OPERATOR, Actor, is_role
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.features.mcp.definitions import Offer
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import Refusal, decide
from gateway.llm.client.client import ChatModel
from gateway.llm.client.meter import Meter
from gateway.llm.client.pool import ModelPool
from gateway.llm.client.usage import Usage
from gateway.pipeline.engine import Engine
from gateway.pipeline.turns.runner import TurnOptions
from gateway.pipeline.turns.submissions import TurnResult
from gateway.runtime.context import TurnContext
from gateway.runtime.factory import build_runtime
from gateway.runtime.runtime import Runtime
from gateway.storage import project_data
from gateway.storage.db.tables import CallRow, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id

_APPROVALS = {None: Action.APPROVE, "task": Action.GRANT_TASK, "time": Action.GRANT}


@dataclass(frozen=True)
class Run:
    """One run of a scenario. It ends at the first step that has `failures`, and only then has a `timeline`."""

    failures: Sequence[str]
    timeline: Sequence[str]
    usage: Usage
    seconds: float


class Runner:
    """The runner of one project's scenarios. They share nothing but the real models. Close it afterwards.

    `listed` is what each MCP server last listed to the gateway.
    """

    def __init__(self, project: Project, listed: Mapping[str, Offer], secrets: Secrets, clock: Clock) -> None:
        self._project, self._listed, self._secrets, self._clock = project, listed, secrets, clock
        self._models = ModelPool(secrets, clock)

    async def run(self, file: ScenarioFile) -> Run:
        began, meter = time.monotonic(), Meter()
        try:
            async with self._runtime(file) as runtime:
                conversation = _Conversation(runtime, file, meter)
                failures = await conversation.play()
                lines = conversation.timeline() if failures else []
        except ActionError as error:
            failures, lines = [str(file.source.at((), str(error)))], []
        return Run(
            self._secrets.mask_all(failures), self._secrets.mask_all(lines), meter.usage, time.monotonic() - began
        )

    async def aclose(self) -> None:
        await self._models.close()

    @contextlib.asynccontextmanager
    async def _runtime(self, file: ScenarioFile) -> AsyncIterator[Runtime]:
        """It has no adapter, so its cards and posts stay in its outbox."""
        scenario = file.scenario
        async with contextlib.AsyncExitStack() as stack:
            project = await stack.enter_async_context(isolated(self._project, scenario, self._listed, self._secrets))
            data = project_data.in_memory(project, self._clock)
            stack.callback(data.store.close)
            runtime = build_runtime(project, data, self._secrets, self._clock, callback=_no_model)
            stack.push_async_callback(runtime.aclose)
            if scenario.needs_a_model:
                _demand_keys(project, scenario.seed)
                stack.callback(setattr, runtime, "models", runtime.models)  # or it would close those that are shared
                runtime.models = self._models
            yield runtime


def _no_model(*_: object) -> Message:
    raise ModelDown("a scripted scenario has no model")


def _demand_keys(project: Project, seed: str) -> None:
    settings = project.seeds[seed].settings
    models = (settings.model or project.settings.model, *settings.chat_models)
    needed = (f"{each.api_base} {each.api_key and each.api_key.get_secret_value()}" for each in models if each)
    if unset := placeholders_in(*needed):
        raise ActionError(f"this scenario asks a real model, so set {', '.join(unset)}")


class _Conversation:
    """One run's steps, played through an engine."""

    def __init__(self, runtime: Runtime, file: ScenarioFile, meter: Meter) -> None:
        self._runtime, self._file, self._scenario, self._meter = runtime, file, file.scenario, meter
        self._address = self._scenario.place or Address(CONSOLE, self._scenario.seed)
        self._stand_ins = runtime.stand_in = StandIns(runtime.project, self._scenario)
        self._scripts: dict[str, Script] = {}
        self._model_errors: dict[str, str] = {}
        self._started: set[str] = set()
        self._engine = Engine(runtime, defaults=self._options)

    async def play(self) -> list[str]:
        """The failures of the first step that has any."""
        for number, step in enumerate(self._scenario.steps):
            at = ("steps", number)
            try:
                seen = await self._observe(await (self._say(step) if step.say else self._decide(step)))
            except ActionError as error:
                return [str(self._file.source.at(at, str(error)))]
            misses = list(expectations.misses(step.expect, seen))
            if step.expect.judge and not misses:
                objection = await expectations.objection(self._judges_context(), step.expect.judge, seen)
                misses = [("judge", objection)] if objection else []
            if misses:
                return [str(self._file.source.at((*at, "expect", key) if key else at, why)) for key, why in misses]
        return []

    def timeline(self) -> list[str]:
        store = self._runtime.store
        replies = {row.id: row.outcome.text for row in store.read_now(lambda tx: tx.find(TurnRow)) if row.outcome}
        return list(timeline(store, self._runtime.project.people, replies))

    async def _say(self, step: Step) -> TurnResult:
        requester = self._actor(step.speaker or self._scenario.speaker)
        seed, request = self._scenario.seed, self._runtime.secrets.mask(step.say or "")
        turn = Turn(id=new_id(), seed=seed, requester=requester, address=str(self._address), request=request)
        if step.model:
            self._scripts[turn.id] = Script(step.model, self._stand_ins)
        return await self._engine.submit(turn, self._options(turn), step.untrusted)

    async def _decide(self, step: Step) -> TurnResult:
        """On the request of the latest turn that waits."""
        store = self._runtime.store
        if not (waiting := await store.read(lambda tx: tx.find(TurnRow, "position", status=TurnStatus.WAITING))):
            raise ActionError("no request waits for this decision")
        turn, approval = waiting[-1].turn, waiting[-1].waits_on or ""
        if turn.id in self._scripts:
            self._scripts[turn.id].replies.extend(step.model)
        refusals = await store.write(self._vote, step, approval)
        result = await self._engine.follow(turn, self._options(turn))
        if refusals and not step.expect.waits and any(each.id == approval for each in result.approvals):
            raise ActionError(refusals[0])
        return result

    def _vote(self, tx: Tx, step: Step, approval: str) -> list[str]:
        choice, refusals = Choice(_APPROVALS[step.grant] if step.approve else Action.DENY, approval), []
        for person in step.approve or step.deny:
            if isinstance(refusal := decide(tx, self._runtime.project, self._actor([person]), choice), Refusal):
                refusals.append(f"the vote of {person} does not count. {refusal.why}")
        return refusals

    async def _observe(self, result: TurnResult) -> Observed:
        await self._runtime.settle()
        return await self._runtime.store.read(self._observed, result)

    def _observed(self, tx: Tx, result: TurnResult) -> Observed:
        assert result.outcome
        ran = [row for row in tx.find(CallRow, "started_at id") if row.started_at and row.id not in self._started]
        self._started.update(row.id for row in ran)
        waiting = next(iter(result.approvals), None)
        quorum = ApproverSet.of(tx, self._runtime.project, waiting).quorum if waiting else 0
        return Observed(
            result.turn.request, result.outcome, ran, waiting, quorum, self._model_errors.get(result.turn.id)
        )

    def _options(self, turn: Turn) -> TurnOptions:
        async def reply(model: ChatModel, role: str, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
            script = self._scripts.get(turn.id)
            try:
                async for piece in script.reply(role) if script else model.reply(prompt, stream):
                    yield piece
            except ModelDown as error:  # a turn's outcome has only what is fit for anyone to read
                self._model_errors[turn.id] = str(error)
                raise

        return TurnOptions(meter=Meter(self._meter, interceptor=reply))

    def _actor(self, written: Sequence[str]) -> Actor:
        """A person with any roles. Roles alone stand for someone who has them, and for another one each time."""
        roles = frozenset(filter(is_role, written))
        if person := next((each for each in written if not is_role(each)), None):
            actor = OPERATOR if person == OPERATOR.id else self._runtime.project.people.actor(person)
            return actor.model_copy(update={"roles": roles})
        if not roles:
            return ANYONE
        return Actor(id=f"{written[0].partition(':')[0]}:user:{new_id()}", name="someone", roles=roles)

    def _judges_context(self) -> TurnContext:
        seed = self._runtime.project.seeds[self._scenario.seed]
        return TurnContext(self._runtime, seed, self._address, place_of(self._address), OPERATOR, meter=self._meter)
