"""Runs transactions off the event loop, and commits those that queue up together."""

import asyncio
import contextlib
import logging
import queue
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Concatenate, ParamSpec, TypeVar

from gateway.basics.clock import Clock, backoff
from gateway.store.database import Database, StoreDown
from gateway.store.tables import Note
from gateway.store.transaction import Signal, Tx

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Tx, P], T]

LARGEST_BATCH = 64
PROBE_KEY = "probe"
PROBE_BYTES = 256 * 1024


@dataclass
class _Job:
    work: Callable[[Tx], Any]
    done: asyncio.Future[Any]
    flushed: bool = False


class Store:
    """A transaction may be rolled back and run again, so it must touch nothing but its `Tx`.

    `listeners` hear each signal after its commit. `hooks` run at the end of every write, inside it.
    """

    def __init__(self, database: Database, clock: Clock, sign: Callable[[bytes], bytes]) -> None:
        self.database, self._clock, self._sign = database, clock, sign
        self.listeners: list[Callable[[Signal], None]] = []
        self.hooks: list[Callable[[Tx], None]] = []
        if database.url:
            from gateway.store import jobs

            self.hooks.append(jobs.defer)
        self.writable = True
        self._jobs: queue.SimpleQueue[list[_Job] | None] = queue.SimpleQueue()
        self._riders: list[_Job] = []
        self._reader = ThreadPoolExecutor(1, "store-reader")
        self._flusher = ThreadPoolExecutor(1, "store-flusher")
        self._next_flush: Future[None] | None = None
        self._ahead: set[asyncio.Task[Any]] = set()
        self._writer = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)
        self._start()

    def _start(self) -> None:
        self._writer.start()

    async def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once it is on disk."""
        return await self._submit(lambda tx: work(tx, *args, **kwargs), flushed=True)

    async def write_ahead(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once it is on disk, but its signals go out before that, so what they wake need not wait."""

        async def commit_and_flush() -> T:
            result = await self.write_unflushed(work, *args, **kwargs)
            flush = self._next_flush
            if not flush or flush.running() or flush.done():  # one that has yet to start serves all who wait
                flush = self._next_flush = self._flusher.submit(self.database.flush)
            await asyncio.shield(asyncio.wrap_future(flush))
            return result

        if not self.database.file:
            return await self.write(work, *args, **kwargs)
        self._ahead.add(writing := asyncio.create_task(commit_and_flush()))
        writing.add_done_callback(self._ahead.discard)
        return await asyncio.shield(writing)

    async def on_disk(self) -> None:
        """Wait until all that has been read so far is flushed, or the disk has failed to. Call it before any send."""
        if self._ahead:
            await asyncio.wait(self._ahead)

    async def write_unflushed(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For what would do no harm if a power cut undid it. The next `write` of any row takes it to disk."""
        return await self._submit(lambda tx: work(tx, *args, **kwargs), flushed=False)

    async def _submit(self, work: Callable[[Tx], T], flushed: bool) -> T:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        riders, self._riders = self._riders, []
        self._jobs.put([*riders, _Job(work, done, flushed)])
        return await done

    def write_later(self, work: Work[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        """It costs no commit: it goes just before the next write, such as the lease's renewal, or else at `close`."""

        def landed(done: asyncio.Future[None]) -> None:
            if isinstance(error := done.exception(), StoreDown):
                self.write_later(work, *args, **kwargs)
            elif error:
                log.error("A deferred write failed", exc_info=error)

        self._riders.append(_Job(lambda tx: work(tx, *args, **kwargs), asyncio.get_running_loop().create_future()))
        self._riders[-1].done.add_done_callback(landed)

    async def insist(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Write, however long the database is down. For the record of something that cannot be undone."""
        failures = 0
        while True:
            with contextlib.suppress(StoreDown):
                return await self.write(work, *args, **kwargs)
            await self._clock.sleep(backoff(failures := failures + 1, first=0.25, longest=2))

    async def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._reader, lambda: self.read_now(work, *args, **kwargs))

    def write_now(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For code with no event loop, such as a command."""
        result: T = self._commit([lambda tx: work(tx, *args, **kwargs)])[0][0]
        return result

    def read_now(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.database.transaction(write=False) as connection:
            return work(Tx(connection, self._clock.now(), self._sign), *args, **kwargs)

    def close(self) -> None:
        self._jobs.put([replace(rider, flushed=True) for rider in self._riders] or None)
        self._jobs.put(None)
        self._writer.join(timeout=5)
        self._reader.shutdown(wait=False, cancel_futures=True)
        self._flusher.shutdown(wait=False, cancel_futures=True)
        self.database.close()

    def _write_forever(self) -> None:
        while batch := self._jobs.get():
            while len(batch) < LARGEST_BATCH and not self._jobs.empty():
                if not (more := self._jobs.get()):
                    self._jobs.put(None)
                    break
                batch += more
            self._run(batch)

    def _run(self, batch: list[_Job]) -> None:
        outcome: list[Any] | Exception
        signals: list[Signal] = []
        try:
            outcome, signals = self._commit([job.work for job in batch], any(job.flushed for job in batch))
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, StoreDown):  # one job's fault must not fail the others
                for job in batch:
                    self._run([job])
                return
            outcome = error
        self._note_health(outcome)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            batch[0].done.get_loop().call_soon_threadsafe(self._report, batch, outcome, signals)

    def _commit(self, works: list[Callable[[Tx], Any]], flushed: bool = True) -> tuple[list[Any], list[Signal]]:
        with self.database.transaction(write=True, flushed=flushed) as connection:
            tx = Tx(connection, self._clock.now(), self._sign)
            results = [work(tx) for work in works]
            for hook in self.hooks:
                hook(tx)
        return results, tx.signals

    def _note_health(self, outcome: list[Any] | Exception) -> None:
        if isinstance(outcome, StoreDown):
            if self.writable:
                log.warning("%s. What cannot be stored is not acknowledged.", outcome)
            self.writable = False
        elif not self.writable and self._has_room():
            log.warning("The database works again.")
            self.writable = True

    def _has_room(self) -> bool:
        """A full disk still takes a write that changes a row in place, so one success proves nothing."""
        try:
            self.write_now(Tx.remember, PROBE_KEY, secrets.token_hex(PROBE_BYTES // 2))
            self.write_now(lambda tx: tx.delete(Note, key=PROBE_KEY))
        except StoreDown:
            return False
        return True

    def _report(self, batch: list[_Job], outcome: list[Any] | Exception, signals: list[Signal]) -> None:
        """Signals go first, so that an answer is on its way before its turn is tidied up."""
        self._announce(signals)
        for index, job in enumerate(batch):
            if job.done.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome[index])

    def _announce(self, signals: list[Signal]) -> None:
        for signal in dict.fromkeys(signals):
            for listener in self.listeners:
                listener(signal)


class InlineStore(Store):
    """For a database in memory. There is no disk to wait for, so transactions run where they are asked for."""

    def _start(self) -> None:
        """It needs no thread."""

    async def _submit(self, work: Callable[[Tx], T], flushed: bool) -> T:
        results, signals = self._commit([work])
        self._announce(signals)
        result: T = results[0]
        return result

    def write_later(self, work: Work[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
        self._announce(self._commit([lambda tx: work(tx, *args, **kwargs)])[1])

    async def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self.read_now(work, *args, **kwargs)

    def close(self) -> None:
        self.database.close()
