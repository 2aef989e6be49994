"""The one thread that writes. It commits together whatever has queued up."""

import asyncio
import contextlib
import logging
import queue
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from gateway.storage.db.connections import PinnedConnection
from gateway.storage.db.database import Database, StoreDown
from gateway.storage.db.tables import Note
from gateway.storage.db.transaction import Signal, Tx

log = logging.getLogger(__name__)

LARGEST_BATCH = 64
PROBE_KEY = "probe"
PROBE_BYTES = 256 * 1024

Flush = Literal["with the commit", "after the commit", "never"]
Commit = Callable[[list[Callable[[Tx], Any]], AbstractContextManager[Connection]], tuple[list[Any], list[Signal]]]


@dataclass
class Job:
    """A queued transaction. It is `done` once it is committed and, unless that is `never`, flushed to disk."""

    work: Callable[[Tx], Any]
    done: asyncio.Future[Any]
    flush: Flush
    result: Any = None


class Writer:
    """The one thread that writes. `announce` is called on the event loop with each commit's signals."""

    def __init__(self, database: Database, commit: Commit, announce: Callable[[list[Signal]], None]) -> None:
        self._database, self._commit, self._announce = database, commit, announce
        self.healthy = True
        self._connection, self._flusher = PinnedConnection(database), ThreadPoolExecutor(1, "store-flusher")
        self._last_of_each: list[asyncio.Future[Any]] = []
        self._jobs: queue.SimpleQueue[list[Job] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)

    def take(self, jobs: list[Job]) -> None:
        if not self._thread.ident:  # a store that never writes this way needs no thread
            self._thread.start()
        self._jobs.put(jobs)

    def unflushed(self) -> list[asyncio.Future[Any]]:
        """One for each commit that a reader could have seen, and that is still on its way to disk."""
        return [done for done in self._last_of_each if not done.done()]

    def close(self) -> None:
        if self._thread.ident:
            self._jobs.put(None)
            self._thread.join(timeout=5)

    def _write_forever(self) -> None:
        while batch := self._jobs.get():
            while len(batch) < LARGEST_BATCH and not self._jobs.empty():
                if not (more := self._jobs.get()):
                    self._jobs.put(None)
                    break
                batch += more
            self._run(batch)
        self._flusher.shutdown()
        self._connection.close()

    def _run(self, batch: list[Job]) -> None:
        flushed = any(job.flush == "with the commit" for job in batch)
        if waiting := [job for job in batch if job.flush == "after the commit"]:
            self._last_of_each = [*self.unflushed(), waiting[-1].done]
        try:
            results, signals = self._commit([job.work for job in batch], self._connection.transaction(True, flushed))
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, StoreDown):  # one job's fault must not fail the others
                for job in batch:
                    self._run([job])
            else:
                self._note_health(error)
                self._on_loop(batch[0], _settle, batch, error)
            return
        for job, result in zip(batch, results, strict=True):
            job.result = result
        self._note_health(None)
        self._on_loop(batch[0], self._report, [job for job in batch if job.flush != "after the commit"], signals)
        if waiting:
            with contextlib.suppress(RuntimeError):  # the interpreter is exiting
                self._flusher.submit(self._flush, waiting)

    def _flush(self, jobs: list[Job]) -> None:
        """In a thread of its own, so that the next commit need not wait for the disk."""
        try:
            self._database.flush()
        except StoreDown as error:
            self._note_health(error)
            self._on_loop(jobs[0], _settle, jobs, error)
        else:
            self._on_loop(jobs[0], _settle, jobs)

    def _report(self, jobs: list[Job], signals: list[Signal]) -> None:
        """Signals go first, so that an answer is on its way before its turn is tidied up."""
        self._announce(signals)
        _settle(jobs)

    @staticmethod
    def _on_loop(of: Job, callback: Callable[..., None], *arguments: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            of.done.get_loop().call_soon_threadsafe(callback, *arguments)

    def _note_health(self, error: Exception | None) -> None:
        if isinstance(error, StoreDown):
            if self.healthy:
                log.warning("%s. What cannot be stored is not acknowledged.", error)
            self.healthy = False
        elif not self.healthy and self._has_room():
            log.warning("The database works again.")
            self.healthy = True

    def _has_room(self) -> bool:
        """A full disk still takes a write that changes a row in place, so one success proves nothing."""
        filler = secrets.token_hex(PROBE_BYTES // 2)
        try:
            self._commit([lambda tx: tx.remember(PROBE_KEY, filler)], self._connection.transaction(write=True))
            self._commit([lambda tx: tx.delete(Note, key=PROBE_KEY)], self._connection.transaction(write=True))
        except StoreDown:
            return False
        return True


def _settle(jobs: list[Job], error: Exception | None = None) -> None:
    for job in jobs:
        if job.done.cancelled():
            continue
        if error:
            job.done.set_exception(error)
        else:
            job.done.set_result(job.result)
