"""The one thread that writes. It commits together whatever has queued up."""

import asyncio
import contextlib
import logging
import queue
import secrets
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import Note
from gateway.storage.db.transaction import Signal, Tx

log = logging.getLogger(__name__)

LARGEST_BATCH = 64
PROBE_KEY = "probe"
PROBE_BYTES = 256 * 1024

Commit = Callable[[list[Callable[[Tx], Any]]], tuple[list[Any], list[Signal]]]


class Job(NamedTuple):
    """A queued transaction. It is `done` once it is committed."""

    work: Callable[[Tx], Any]
    done: asyncio.Future[Any]


class Writer:
    """The one thread that writes. `announce` is called on the event loop with each commit's signals."""

    def __init__(self, commit: Commit, announce: Callable[[list[Signal]], None]) -> None:
        self._commit, self._announce = commit, announce
        self.healthy = True
        self._jobs: queue.SimpleQueue[list[Job] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)

    def take(self, jobs: list[Job]) -> None:
        if not self._thread.ident:  # a store that never writes this way needs no thread
            self._thread.start()
        self._jobs.put(jobs)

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

    def _run(self, batch: list[Job]) -> None:
        try:
            results, signals = self._commit([job.work for job in batch])
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, StoreDown):  # one job's fault must not fail the others
                for job in batch:
                    self._run([job])
            else:
                self._note_health(error)
                _on_loop(_fail, batch, error)
        else:
            self._note_health(None)
            _on_loop(self._finish, batch, results, signals)

    def _finish(self, batch: list[Job], results: list[Any], signals: list[Signal]) -> None:
        """Signals go first, so that an answer is on its way before its turn is tidied up."""
        self._announce(signals)
        asyncio.get_running_loop().call_soon(_succeed, batch, results)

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
            self._commit([lambda tx: tx.remember(PROBE_KEY, filler)])
            self._commit([lambda tx: tx.delete(Note, key=PROBE_KEY)])
        except StoreDown:
            return False
        return True


def _on_loop(callback: Callable[..., None], batch: list[Job], *arguments: object) -> None:
    with contextlib.suppress(RuntimeError):  # the loop has closed
        batch[0].done.get_loop().call_soon_threadsafe(callback, batch, *arguments)


def _succeed(batch: list[Job], results: list[Any]) -> None:
    for job, result in zip(batch, results, strict=True):
        if not job.done.cancelled():
            job.done.set_result(result)


def _fail(batch: list[Job], error: Exception) -> None:
    for job in batch:
        if not job.done.cancelled():
            job.done.set_exception(error)
