"""The one way in: submit a turn, and get its outcome."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from channels.content import Asked
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE, PROGRAM
from gateway.core.errors import ActionError
from gateway.core.places import conversation_id
from gateway.core.tasks import repeating
from gateway.hitl.approvals import deadlines, task_grants, transcript
from gateway.pipeline.accounts.supervisor import AccountSupervisor
from gateway.pipeline.turns import overruns, submissions
from gateway.pipeline.turns.runner import TurnOptions
from gateway.pipeline.turns.submissions import TurnResult
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.runtime import Runtime
from gateway.storage.db.documents import CarriedHistory, Origin
from gateway.storage.db.tables import Conversation, Process, TurnRow, TurnStatus
from gateway.storage.db.transaction import DeliveryDue, Signal, StopAsked, TurnQueued, Tx
from gateway.storage.queue import backlog, leases
from gateway.storage.queue.turns import RUNNABLE

POLL_EVERY = 0.5
CHECK_EVERY = 0.1  # on a turn that another process runs
TERMINAL_POLL_EVERY = 0.03
TERMINAL_IDLE_AFTER = 600

Defaults = Callable[[Turn], TurnOptions | None]
"""Gives the options of a turn that no caller here waits for, such as one that a card has resumed."""


class Queue(Protocol):
    """How a worker hears of conversations that have work."""

    def wake(self, conversation: str) -> object:
        """This process has just committed a turn there."""

    async def poll(self) -> None:
        """Find what other processes have queued, or left behind."""


@contextlib.asynccontextmanager
async def open_queue(runtime: Runtime, worker: Worker, shared: bool) -> AsyncIterator[Queue]:
    """On leaving, it takes no new work and closes the worker. Only a `shared` one takes jobs from Postgres."""
    url = runtime.store.database.url
    try:
        if url is None or not shared:
            yield worker
        else:
            from gateway.pipeline.turns.postgres_queue import SharedQueue

            queue = SharedQueue(runtime, worker, url)
            async with queue.taking_jobs():
                yield queue
    finally:
        await worker.close(runtime.project.settings.shutdown_grace)


@dataclass(frozen=True)
class Scope:
    """The conversations of an engine that works beside a gateway: one account's, or just one of those."""

    account: str
    conversation: str | None = None

    def with_work(self, tx: Tx, project: Project) -> list[str]:
        return tx.values(self._select(project, TurnRow.conversation, RUNNABLE))

    def orphans(self, tx: Tx, project: Project) -> list[str]:
        """The approvals that turns wait for which are reserved for no live process."""
        alive = select(Process.id).where(Process.expires_at > tx.now)
        unreserved = col(TurnRow.owner).is_(None) | col(TurnRow.owner).not_in(alive)
        return tx.values(self._select(project, TurnRow.waits_on, [TurnStatus.WAITING]).where(unreserved))

    def _select(self, project: Project, column: Any, statuses: Sequence[TurnStatus]) -> SelectOfScalar[str]:
        """Another program, with other seeds, may share the data."""
        ours = (col(Conversation.account) == self.account) & col(Conversation.seed).in_(project.seeds)
        if self.conversation:
            ours &= col(Conversation.id) == self.conversation
        found: SelectOfScalar[str] = select(column).join(Conversation, col(Conversation.id) == TurnRow.conversation)
        return found.where(col(TurnRow.status).in_(statuses), ours).distinct()


class Engine:
    """The part of a process that runs turns and delivers what they post.

    With no `scope`, it takes any conversation.
    Signals wake it at once. Polling finds what other processes wrote, and whatever a fault left behind.
    """

    def __init__(self, runtime: Runtime, scope: Scope | None = None, defaults: Defaults | None = None) -> None:
        self.runtime, self._scope = runtime, scope
        self._options: dict[str, TurnOptions] = {}
        self.supervisor = AccountSupervisor(runtime)
        self.worker = Worker(runtime, lambda turn: self._options.get(turn.id) or (defaults(turn) if defaults else None))
        self._queue: Queue = self.worker
        self._stop_asked, self._terminal_in_use = asyncio.Event(), asyncio.Event()
        self._console_work: set[str] = set()
        self.on_closed = contextlib.AsyncExitStack()  # it unwinds once no turn runs, while the lease is still held

    async def submit(
        self,
        turn: Turn,
        options: TurnOptions,
        untrusted: bool = False,
        guardrails: tuple[str, ...] = (),
        history: CarriedHistory | None = None,
        admit: Callable[[Tx], None] = lambda tx: None,
        detached: bool = False,
    ) -> TurnResult:
        """Run a new turn in this process, until it has ended or waits. Cancelling stops it, unless `detached`.

        `untrusted` says that content from outside shaped its request. A process that takes the turn over must have
        the `guardrails`, and a model function if this one has. `history` is stored, so the turn resumes with it
        anywhere. `admit` runs in the transaction that queues the turn, and refuses it by raising.
        """
        runtime, asked = self.runtime, Asked(message=turn.id, user=turn.requester.user)
        model_function = runtime.models.has_callback
        origin = Origin(
            asked=asked, untrusted=untrusted, history=history, guardrails=guardrails, model_function=model_function
        )

        def accept(tx: Tx) -> None:
            admit(tx)
            submissions.accept_for(tx, runtime.lease.process, turn, origin)
            conversation = conversation_id(turn.seed, turn.address)
            task_grants.end_for_message(tx, runtime.project, conversation, turn.requester.id)
            transcript.catch_up(tx, runtime.project, conversation, turn.requester.id)

        return await self.follow(turn, options, partial(runtime.store.write, accept), detached)

    async def follow(
        self,
        turn: Turn,
        options: TurnOptions,
        start: Callable[[], Awaitable[object]] | None = None,
        detached: bool = False,
    ) -> TurnResult:
        """Wait for a turn's outcome. Whoever queues it with `start`, as by a vote, also stops it by cancelling."""
        self._options[turn.id] = options
        try:
            if start:
                await start()
            await self.wait_for(turn)
        except asyncio.CancelledError:
            if start and not detached:
                await self._stop(turn, options.cancels_tools)
            raise
        finally:
            del self._options[turn.id]
        return await self.result(turn.id)

    async def wait_for(self, turn: Turn) -> None:
        """Until it has ended or waits. Cancelling this leaves the turn alone."""
        while True:
            if draining := self.worker.wake(conversation_id(turn.seed, turn.address)):
                await asyncio.wait([draining])
                draining.result()
            if await self.runtime.store.read(submissions.has_outcome, turn.id):
                return
            if self.worker.closing:
                raise ActionError("It was closed before the turn had ended.")
            await self.runtime.clock.sleep(CHECK_EVERY)

    async def result(self, turn: str) -> TurnResult:
        """Where a submitted turn stands now."""
        return await self.runtime.store.write(submissions.collect, turn, self.runtime.lease.process)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Holds a lease, connects the accounts and polls. A store that no other process can see needs none of that."""
        runtime = self.runtime
        async with contextlib.AsyncExitStack() as stack:  # it unwinds from the bottom up
            await stack.enter_async_context(runtime.lease.kept())
            stack.push_async_callback(self.on_closed.aclose)
            stack.push_async_callback(self.supervisor.close)
            stack.push_async_callback(overruns.close, runtime)
            self._queue = await stack.enter_async_context(open_queue(runtime, self.worker, shared=not self._scope))
            stack.push_async_callback(self.supervisor.stop_listening)
            runtime.store.listeners.append(self._on_signal)
            stack.callback(runtime.store.listeners.remove, self._on_signal)
            await self.supervisor.keep()
            for job, period, woken_by in (
                (self.supervisor.keep, leases.RENEW_EVERY, None),
                (self.poll, POLL_EVERY, None),
                (self.worker.apply_stops, POLL_EVERY, self._stop_asked),
                (self._follow_terminals, POLL_EVERY, None),
            ):
                await stack.enter_async_context(repeating(runtime.clock, job, period, woken_by))
            yield

    async def poll(self) -> None:
        runtime, store = self.runtime, self.runtime.store
        await overruns.collect(runtime)
        if self._scope and self._scope.account == PROGRAM:
            for approval in await store.read(self._scope.orphans, runtime.project):
                await store.write(submissions.adopt, approval, runtime.lease.process)
        if not await store.read(backlog.has_work):
            return
        await overruns.give_up_orphans(runtime)
        if self._scope:
            for conversation in await store.read(self._scope.with_work, runtime.project):
                self.worker.wake(conversation)
        else:
            if self._queue is self.worker and await self._wake_for_terminals():  # Postgres notifies its queue
                self._terminal_in_use.set()
            await self._queue.poll()
        await self.supervisor.poll()
        while due := await store.read(deadlines.due):
            await asyncio.gather(*(store.write(deadlines.bring_up_to_date, runtime.project, id) for id in due))

    async def _follow_terminals(self) -> None:
        """`seedgate chat` is another process, so only polling finds its turns. While it is in use, that is quick."""
        await self._terminal_in_use.wait()
        self._terminal_in_use.clear()
        clock = self.runtime.clock
        used_at = clock.monotonic()
        while clock.monotonic() < used_at + TERMINAL_IDLE_AFTER:
            await clock.sleep(TERMINAL_POLL_EVERY)
            if await self._wake_for_terminals():
                used_at = clock.monotonic()

    async def _wake_for_terminals(self) -> bool:
        """Returns whether another process has queued a turn in one of the console's chats since the last look."""
        found = set(await self.runtime.store.read(Scope(CONSOLE).with_work, self.runtime.project))
        new = [each for each in found - self._console_work if not self.worker.task_of(each)]
        self._console_work = found
        for conversation in new:
            self.worker.wake(conversation)
        return bool(new)

    async def _stop(self, turn: Turn, at_once: bool) -> None:
        conversation, runnable = conversation_id(turn.seed, turn.address), {"id": turn.id, "status": RUNNABLE}
        draining = self.worker.task_of(conversation)
        await self.runtime.store.write(lambda tx: tx.update(TurnRow, runnable, stopping=True))
        await self.worker.apply_stops()
        if at_once:
            if draining and draining.cancel():
                await asyncio.wait([draining])
            if ending := self.worker.wake(conversation):
                await asyncio.wait([ending])

    def _on_signal(self, signal: Signal) -> None:
        if isinstance(signal, TurnQueued):
            if not self._scope:
                self._queue.wake(signal.conversation)
            elif signal.conversation == self._scope.conversation:
                self.worker.wake(signal.conversation)
        elif isinstance(signal, DeliveryDue):
            self.supervisor.wake(signal.account, signal.chat)
        elif isinstance(signal, StopAsked):
            self._stop_asked.set()
