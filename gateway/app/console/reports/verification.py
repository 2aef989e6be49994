"""Verifying the whole chain in the background, since a long one takes minutes."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from gateway.core.threads import in_own_thread
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.chain import head
from gateway.storage.audit.damage import record_verification
from gateway.storage.audit.query import Entry
from gateway.storage.audit.verification import BrokenChain, read_stored, verify
from gateway.storage.db.database import StoreDown

log = logging.getLogger(__name__)


@dataclass
class VerificationState:
    """The state of a verification.

    It covers the chain as it was when it began. `problem` says why it was interrupted. A fault in it is stored.
    """

    began_at: float
    total: int
    read: int = 0
    state: Literal["running", "valid", "broken", "interrupted"] = "running"
    problem: str = ""


class Verification:
    """The background check of the chain. One at a time in a process, which remembers the last."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.last: VerificationState | None = None

    async def start(self) -> None:
        total, newest = await self._runtime.store.read(head)
        if not self.last or self.last.state != "running":
            self.last = VerificationState(self._runtime.clock.now(), total)
            self._runtime.spawn(self._run(self.last, newest))

    async def _run(self, progress: VerificationState, newest: str) -> None:
        try:
            broken = await in_own_thread(lambda: self._first_fault(progress, newest))
            if broken:
                log.warning("The audit chain does not verify. %s", broken)
            await self._runtime.store.write(record_verification, broken)
            progress.state = "broken" if broken else "valid"
        except StoreDown as error:
            progress.problem = str(error)
        finally:
            if progress.state == "running":
                progress.state = "interrupted"

    def _first_fault(self, progress: VerificationState, newest: str) -> BrokenChain | None:
        try:
            verify(self._counted(progress), self._runtime.keys.public, newest)
        except BrokenChain as error:
            return error
        return None

    def _counted(self, progress: VerificationState) -> Iterator[Entry]:
        for entry in itertools.islice(read_stored(self._runtime.store), progress.total):
            if progress.state != "running":  # the gateway is stopping
                return
            progress.read += 1
            yield entry
