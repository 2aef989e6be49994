"""On Postgres, Procrastinate hands each conversation to one of the processes."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import psycopg
from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager

from channels.backoff import backoff
from gateway.pipeline.turns.worker import MOST_CONVERSATIONS, Worker
from gateway.runtime.runtime import Runtime
from gateway.storage.db import jobs, postgres
from gateway.storage.db.store import Store
from gateway.storage.queue.leases import LEASE, RENEW_EVERY

log = logging.getLogger(__name__)

FETCH_EVERY = 0.25  # a job that waits for a lock is not told when that is released
RESTART_AFTER = 1
PATIENCE = 3


class SharedQueue:
    """The queue on Postgres.

    Jobs only say who should look at a conversation. What keeps two processes off one turn is its claim.
    """

    def __init__(self, runtime: Runtime, worker: Worker, url: str) -> None:
        self._store, self._clock, self._worker, self._url = runtime.store, runtime.clock, worker, url

    def wake(self, conversation: str) -> None:
        """The turn's job was committed with it, and Postgres notifies every process of that."""

    async def poll(self) -> None:
        if await self._store.read(jobs.need_recovery, LEASE):
            await self._store.write(jobs.recover, LEASE)

    @contextlib.asynccontextmanager
    async def taking_jobs(self) -> AsyncIterator[None]:
        """On leaving, its jobs end. Their turns are the worker's to finish or hand back."""
        # An outage is reported once, by the store, and not by every connection with a traceback.
        for library in ("procrastinate", "psycopg.pool"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        task = asyncio.create_task(self._take_forever())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task], timeout=self._clock.timeouts.jobs_at_shutdown)

    async def _take_forever(self) -> None:
        """Procrastinate's worker stops at the first fault, and also once others have taken it for dead."""
        task = asyncio.current_task()
        while task and not task.cancelling():  # a fault while it stops would hide the cancellation
            try:
                await (self._take() if self._store.writable else self._clock.sleep(RESTART_AFTER))
            except Exception as error:
                expected = isinstance(error, ConnectorException | psycopg.Error)
                cause = str(error.__cause__ or error).partition("\n")[0]
                log.warning("The job queue starts again: %s", cause, exc_info=not expected)
                await self._clock.sleep(0 if task.cancelling() else backoff(1, first=RESTART_AFTER))

    async def _take(self) -> None:
        connector = PsycopgConnector(
            kwargs=postgres.parameters(self._url),
            configure=self._configure,
            min_size=1,
            max_size=2,
            timeout=PATIENCE,
            reconnect_timeout=PATIENCE,
        )
        app = App(connector=connector)
        app.job_manager = _Manager(connector, self._store)
        app.task(name=jobs.TASK, queue=jobs.QUEUE)(self._drain)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(app.close_async)
            await app.open_async()
            await app.run_worker_async(
                queues=[jobs.QUEUE],
                concurrency=MOST_CONVERSATIONS,
                fetch_job_polling_interval=FETCH_EVERY,
                update_heartbeat_interval=RENEW_EVERY,
                stalled_worker_timeout=LEASE,
                shutdown_graceful_timeout=0,
                install_signal_handlers=False,
            )

    async def _configure(self, connection: psycopg.AsyncConnection) -> None:
        if watchdog := self._store.database.watchdog:
            watchdog.add(connection)
        await connection.set_autocommit(True)  # so that a paused process holds no lock on a job

    async def _drain(self, conversation: str) -> None:
        """Whatever this leaves undone gets a new job at the next poll."""
        if draining := self._worker.wake(conversation):
            await asyncio.wait([draining])


class _Manager(JobManager):
    def __init__(self, connector: PsycopgConnector, store: Store) -> None:
        super().__init__(connector)
        self._store = store

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """Procrastinate tries once, and a job left behind by a live worker would lock its conversation for good."""
        await self._store.write_until_stored(jobs.remove, [job.id] if job.id else [])
