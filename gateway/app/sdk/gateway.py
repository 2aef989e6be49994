"""`Gateway`: the whole gateway, inside a program."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Never, Self, overload
from urllib.parse import unquote

from channels.fields import without_none
from gateway.agent.loop.turn import Turn
from gateway.app.sdk import hitl_callback, overruns
from gateway.app.sdk.backends import Backend, turn_options
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.hitl_callback import Decision, Handler
from gateway.app.sdk.options import contract, registration, users
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.options.registration import MemoryReader
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.app.sdk.options.signatures import Keys, Tools
from gateway.app.sdk.results import Answer, ApprovalRequest
from gateway.app.sdk.streams import TextStream
from gateway.app.service import Service, open_runtime
from gateway.core.addresses import PROGRAM, Address
from gateway.core.clock import Clock
from gateway.core.errors import ActionError, ConfigError
from gateway.core.people import OPERATOR, Actor, is_role, operator_as
from gateway.core.tool.definition import File
from gateway.features.cognition import learning
from gateway.hitl.approvals.decisions import Refusal
from gateway.hitl.approvals.kinds import KINDS
from gateway.llm.client.backends import ModelCallback
from gateway.pipeline.engine import Engine, Scope
from gateway.pipeline.turns import submissions
from gateway.pipeline.turns.runner import TurnOptions
from gateway.runtime.factory import open_offline_runtime
from gateway.runtime.runtime import Runtime
from gateway.security.guardrails.interface import Guardrail
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import new_id


class Gateway:
    """A gateway inside a program.

    Use it in `async with`. Its turns and approvals are in the project's database, so they survive a restart.

    Args:
        settings: The keys of gateway.yaml, or that file's path. Relative paths start in the working directory.
        seeds: Each seed's keys, by its id. Without it, the seeds are the files that `settings` names.
        tools: Functions that seeds may list, besides those of `tools.modules`.
        guardrails: They screen every seed.
        model: A function that answers in place of every model, given messages, tools and options.
        memory_reader: What the tool `memory_read` searches, in place of the seeds' own memory.
        hitl: Casts the operator's vote on each Tier 3 call of `process`. Without it, the call waits.
        serve: Whether to do all that `seedgate run` does: connect the accounts, keep schedules and serve HTTP. By
            default a file is left to `seedgate run`, and mappings are served if they have any of those.

    `output`, `controls`, `provenance` and `observability` are those of `generate_text`, and apply to `process`.
    """

    def __init__(
        self,
        settings: Keys | Path | None = None,
        seeds: Mapping[str, Keys] | None = None,
        *,
        tools: Tools | None = None,
        guardrails: Sequence[Guardrail] | None = None,
        model: ModelCallback | None = None,
        memory_reader: MemoryReader | None = None,
        hitl: Handler | Keys | None = None,
        output: Any = None,
        controls: Keys | None = None,
        provenance: bool | Keys | None = None,
        observability: Keys | None = None,
        serve: bool | None = None,
        **misplaced: Never,
    ) -> None:
        options = without_none(locals())
        contract.refuse_misplaced(misplaced)
        if not (isinstance(settings, Mapping | Path | None) and isinstance(seeds, Mapping | None)):
            raise ConfigError("A Gateway takes its settings and its seeds as mappings. For a file, use `from_file`.")
        if not (model is None or callable(model)):
            raise ConfigError("A Gateway's `model` takes a function. A model's name goes in its settings, as `model`.")
        self._load = registration.loader(settings or {}, seeds, options)
        self._setup = Setup.of(Surface.GATEWAY, self._load(), options)
        if self._setup.hitl and self._setup.hitl.approvals.rules:
            raise ConfigError("On a Gateway, `rules` say what needs approval. Write `hitl.approvals` as Tier 3 rules.")
        needed = not isinstance(settings, Path) and registration.has_to_serve(self._setup.project)
        self._serves = needed if serve is None else serve
        self._stack = contextlib.AsyncExitStack()
        self._open: Backend | None = None
        self._waiting: dict[str, Setup] = {}  # the turns that have an `output` of their own
        self.console_link: str | None = None

    @classmethod
    def from_file(cls, path: str | Path = "gateway.yaml", **options: Any) -> Self:
        """A project's files, with the constructor's other options. It works beside a running `seedgate run`."""
        return cls(Path(path), **options)

    async def __aenter__(self) -> Self:
        if self._open:
            raise ActionError("This Gateway is open already.")
        os.environ.update(self._setup.project.variables)  # litellm and tools look there for their keys
        async with contextlib.AsyncExitStack() as stack:
            engine = await (self._serve(stack) if self._serves else self._work_beside(stack))
            engine.on_closed.push_async_callback(overruns.keep_watching, engine.runtime)
            self._open = Backend(lambda: engine)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._open = None
        await self._stack.aclose()

    @overload
    def process(
        self,
        seed: str,
        text: str | File,
        *,
        user: str | None = None,
        session: str | None = None,
        output: Any = None,
        stream: Literal[False] = False,
    ) -> Coroutine[Any, Any, Answer]: ...
    @overload
    def process(
        self,
        seed: str,
        text: str | File,
        *,
        user: str | None = None,
        session: str | None = None,
        output: Any = None,
        stream: Literal[True],
    ) -> TextStream: ...
    def process(
        self,
        seed: str,
        text: str | File,
        *,
        user: str | None = None,
        session: str | None = None,
        output: Any = None,
        stream: bool = False,
    ) -> Coroutine[Any, Any, Answer] | TextStream:
        """Give a seed a message. Await it for the `Answer`, whose `status` is "answered" or "waiting".

        Args:
            user: A name from `people`, `account:user:ID`, or any id of your own. What they say is private to them.
            session: Messages of one user with the same session share a history. Without it, there is none.
            stream: Give a `TextStream`, to iterate over.
        """
        project, session = self._runtime.project, new_id() if session is None else session
        request = TurnRequest(project.seed(seed), text, users.requester_of(project, user, session), session)
        setup = replace(self._setup, shape=Shape(output)) if output else self._setup
        if stream:
            return TextStream(lambda listener: self._call(RunHooks(setup, request, listener)))
        return self._call(RunHooks(setup, request))

    async def result(self, id: str) -> Answer:
        """Where the turn with this `Answer.id` stands now. If it is running, as after a decision, this waits for it."""
        if not (turn := await self._runtime.store.read(submissions.find, id=id)):
            raise ActionError(f"There is no turn {id} of a program's.")
        return await self._call(self._resumed(self._runtime, turn), turn)

    async def approvals(self) -> list[ApprovalRequest]:
        """All that waits for reviewers, wherever it was asked, the oldest first."""
        runtime = self._runtime
        pending = await runtime.store.read(lambda tx: tx.find(Approval, "created_at", status=Status.PENDING))
        return [hitl_callback.request_of(runtime.project, each) for each in pending if KINDS[each.kind].awaited]

    async def approve(self, request: ApprovalRequest | str, *, by: str | None = None) -> Answer | None:
        """Cast one vote for a request, as `decide` does."""
        return await self.decide(request, Decision(True), by=by)

    async def deny(
        self, request: ApprovalRequest | str, *, by: str | None = None, reason: str | None = None
    ) -> Answer | None:
        """End a request, as `decide` does. The model sees the `reason`."""
        return await self.decide(request, Decision(False, reason), by=by)

    async def decide(
        self, request: ApprovalRequest | str, decision: Decision, *, by: str | None = None
    ) -> Answer | None:
        """Cast the operator's one vote, in an approver's name if `by` gives one.

        It gives the turn's answer, if `process` began that turn.

        Raises:
            ActionError: The vote does not count, or the request was edited after `request` was read.
        """
        runtime, voter = self._runtime, self._voter(by)
        id, revision = (request, None) if isinstance(request, str) else (request.id, request.revision)
        if not (approval := await runtime.store.read(lambda tx: tx.get(Approval, id=id))):
            raise ActionError(f"There is no request {id}.")
        if revision not in (None, approval.revision):
            raise ActionError("This request has been edited. Read it again.")

        async def vote() -> None:
            await runtime.store.write(submissions.adopt, id, runtime.lease.process)
            if isinstance(refusal := await hitl_callback.vote(runtime, approval, voter, decision), Refusal):
                raise ActionError(refusal.why)

        if turn := await runtime.store.read(submissions.find, waits_on=id):
            return await self._call(self._resumed(runtime, turn), turn, vote)
        await vote()
        return None

    def learning(self, seed: str) -> learning.Manifest:
        """A seed's mode of learning, and which ways of it are live."""
        project = self._runtime.project
        return learning.manifest(project.seed(seed), project.variables)

    @property
    def _runtime(self) -> Runtime:
        return self._backend.engine().runtime

    @property
    def _backend(self) -> Backend:
        if not self._open:
            raise ConfigError("This Gateway is not open. Use it inside `async with`.")
        return self._open

    def _voter(self, person: str | None) -> Actor:
        project = self._runtime.project
        try:
            known = person and project.names.person(person)
        except ValueError as error:
            raise ConfigError(f"{error}.") from None
        if known and is_role(known):
            raise ConfigError(f"`{person}` is a role. Name one person.")
        return OPERATOR if known is None else operator_as(project.people.actor(known))

    async def _serve(self, stack: contextlib.AsyncExitStack) -> Engine:
        from gateway.app.console import server  # only a program that serves needs what this imports

        setup, http = self._setup, self._setup.project.settings.http
        port = stack.enter_context(server.take_port(http)) if http else None
        runtime = await stack.enter_async_context(open_runtime(setup.project, setup.secrets, Clock(), setup.callback))
        service = Service(runtime, self._load, partial(self._resumed_options, runtime))
        await stack.enter_async_context(service.running())
        if http and port:
            self.console_link = await stack.enter_async_context(server.serving(service, http, port))
        return service

    async def _work_beside(self, stack: contextlib.AsyncExitStack) -> Engine:
        setup = self._setup
        opened = open_offline_runtime(setup.project, setup.secrets, Clock(), setup.callback)
        runtime = await stack.enter_async_context(opened)
        engine = Engine(runtime, Scope(PROGRAM), partial(self._resumed_options, runtime))
        await stack.enter_async_context(engine.running())
        return engine

    def _resumed_options(self, runtime: Runtime, turn: Turn) -> TurnOptions | None:
        """A turn that resumes while nobody waits for it still gets the program's hooks and limits."""
        is_ours = Address.parse(turn.address).account == PROGRAM
        return turn_options(self._resumed(runtime, turn), runtime) if is_ours else None

    def _resumed(self, runtime: Runtime, turn: Turn) -> RunHooks:
        session = unquote(Address.parse(turn.address).thread or "")
        request = TurnRequest(runtime.project.seed(turn.seed), "(resumed)", turn.requester, session)
        return RunHooks(self._waiting.get(turn.id, self._setup), request)

    async def _call(
        self, run: RunHooks, earlier: Turn | None = None, start: Callable[[], Awaitable[object]] | None = None
    ) -> Answer:
        answer = await self._backend.call(run, earlier, start)
        self._waiting.pop(answer.id, None)
        if answer.status == "waiting" and run.setup is not self._setup:
            self._waiting[answer.id] = run.setup
        return answer
