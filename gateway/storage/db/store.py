"""Runs transactions off the event loop."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from channels.backoff import backoff
from gateway.core.clock import Clock
from gateway.storage.db.database import Database, StoreDown
from gateway.storage.db.transaction import Signal, Tx
from gateway.storage.db.writer import Job, Writer

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Tx, P], T]


class Store:
    """The runner of transactions.

    A transaction may be rolled back and run again, so it must touch nothing but its `Tx`.

    `listeners` hear each signal after its commit. `hooks` run at the end of every write, inside it.
    """

    def __init__(self, database: Database, clock: Clock, sign: Callable[[bytes], bytes]) -> None:
        self.database, self._clock, self._sign = database, clock, sign
        self.listeners: list[Callable[[Signal], None]] = []
        self.hooks: list[Callable[[Tx], None]] = []
        if database.url:
            from gateway.storage.db import jobs

            self.hooks.append(jobs.defer)
        self._writer = Writer(self._commit, self.announce)
        self._reader = ThreadPoolExecutor(1, "store-reader")
        self._pending: list[Job] = []

    @property
    def writable(self) -> bool:
        return self._writer.healthy

    async def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once it is on disk. Writes share a commit if they queue up, or come from tasks that are ready now."""
        loop = asyncio.get_running_loop()
        done: asyncio.Future[T] = loop.create_future()
        self._pending.append(Job(lambda tx: work(tx, *args, **kwargs), done))
        loop.call_soon(self._hand_over)
        return await done

    def write_later(self, work: Work[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        """It costs no commit: it goes just before the next write, such as the lease's renewal, or else at `close`."""

        def landed(done: asyncio.Future[None]) -> None:
            if isinstance(error := done.exception(), StoreDown):
                self.write_later(work, *args, **kwargs)
            elif error:
                log.error("A deferred write failed", exc_info=error)

        done = asyncio.get_running_loop().create_future()
        done.add_done_callback(landed)
        self._pending.append(Job(lambda tx: work(tx, *args, **kwargs), done))

    async def write_until_stored(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Write, however long the database is down. For the record of something that cannot be undone."""
        failures = 0
        while True:
            with contextlib.suppress(StoreDown):
                return await self.write(work, *args, **kwargs)
            await self._clock.sleep(backoff(failures := failures + 1, first=0.25, longest=2))

    async def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        reading = partial(self.read_now, work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._reader, reading)

    async def look_up(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """A `read` of a few rows by an index. SQLite answers that sooner than a thread could take it over."""
        return self.read_now(work, *args, **kwargs) if self.database.file else await self.read(work, *args, **kwargs)

    def write_now(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For code with no event loop, such as a command."""
        result: T = self._commit([lambda tx: work(tx, *args, **kwargs)])[0][0]
        return result

    def read_now(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.database.transaction(write=False) as connection:
            return work(self._tx(connection), *args, **kwargs)

    def announce(self, signals: list[Signal]) -> None:
        """A signal only says where to look. Given just before its write, what it sets off shares that commit."""
        for signal in dict.fromkeys(signals):
            for listener in self.listeners:
                listener(signal)

    def close(self) -> None:
        self._hand_over()
        self._writer.close()
        with contextlib.suppress(RuntimeError, TimeoutError):  # it is closed already, or a long read is under way
            self._reader.submit(lambda: None).result(timeout=1)
        self._reader.shutdown(wait=False, cancel_futures=True)
        self.database.close()

    def _hand_over(self) -> None:
        if self._pending:
            jobs, self._pending = self._pending, []
            self._writer.take(jobs)

    def _commit(self, works: list[Callable[[Tx], Any]]) -> tuple[list[Any], list[Signal]]:
        with self.database.transaction(write=True) as connection:
            tx = self._tx(connection)
            results = [work(tx) for work in works]
            for hook in self.hooks:
                hook(tx)
        return results, tx.signals

    def _tx(self, connection: Connection) -> Tx:
        return Tx(connection, self._clock.now(), self._sign)


class InlineStore(Store):
    """A store without threads, for a database in memory. With no disk to wait for, a transaction runs at once."""

    async def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._at_once(lambda tx: work(tx, *args, **kwargs))

    def write_later(self, work: Work[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        self._at_once(lambda tx: work(tx, *args, **kwargs))

    async def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self.read_now(work, *args, **kwargs)

    def close(self) -> None:
        self.database.close()

    def _at_once(self, work: Callable[[Tx], T]) -> T:
        results, signals = self._commit([work])
        self.announce(signals)
        result: T = results[0]
        return result
