"""`provenance`: the audit chain, handed to the program."""

import asyncio
import json
import threading
from dataclasses import replace
from pathlib import Path

from gateway.app.sdk.calls.invoke import Outcome
from gateway.app.sdk.options.settings import Provenance
from gateway.core.errors import ActionError
from gateway.storage.audit.keys import PUBLIC_KEY
from gateway.storage.audit.query import Filter, entries
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx


class Prover:
    def __init__(self, store: Store, settings: Provenance | None) -> None:
        self._store, self._file = store, settings and settings.export
        self._exported, self._exporting = 0, threading.Lock()

    async def proved(self, outcome: Outcome, since: int) -> Outcome:
        """Other turns' entries may lie between this one's, so all come without anyone's text."""
        if self._file:
            await asyncio.to_thread(self._export, self._file)
        found = await asyncio.to_thread(list, entries(self._store, Filter(after=since)))
        bare = tuple({key: value for key, value in entry.items() if key not in ("text", "salt")} for entry in found)
        return replace(outcome, provenance=bare, public_key=await self._store.read(Tx.recall, PUBLIC_KEY))

    def _export(self, path: Path) -> None:
        """The whole chain, as `audit export` writes it: afresh the first time, and then what is new."""
        try:
            with self._exporting, path.open("a" if self._exported else "w", encoding="utf-8") as file:
                for entry in entries(self._store, Filter(after=self._exported)):
                    file.write(json.dumps(entry) + "\n")
                    self._exported = entry["seq"]
        except OSError as error:
            raise ActionError(f"The provenance cannot be written to {path}: {error.strerror}.") from None
