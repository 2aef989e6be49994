"""Rooms whose id has changed. Ids are translated at the edge, so that the config and the history keep working."""

import json
import logging
from dataclasses import replace

from channels.events import Place
from gateway.runtime.runtime import Runtime
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)


class MovedRooms:
    def __init__(self, runtime: Runtime, account: str) -> None:
        self._runtime, self._account, self._note = runtime, account, f"moved rooms {account}"
        self._new_by_old: dict[str, str] = {}

    async def load(self) -> None:
        stored = await self._runtime.store.read(Tx.recall, self._note)
        self._new_by_old = json.loads(stored or "{}")

    async def add(self, old: str, new: str) -> None:
        if self._new_by_old.get(old) != new:
            known = self._new_by_old | {old: new}
            await self._runtime.store.write(Tx.remember, self._note, json.dumps(known))
            self._new_by_old = known
            log.warning("%s:%s is now %s:%s. The config may name either.", self._account, old, self._account, new)

    def outward(self, place: Place) -> Place:
        return replace(place, channel=self._new_by_old.get(place.channel, place.channel))

    def inward(self, place: Place) -> Place:
        """A room goes by its old id, unless a seed is bound to the new one."""
        old = next((old for old, new in self._new_by_old.items() if new == place.channel), None)
        if old is None or any(
            address[:2] == (self._account, place.channel) for address in self._runtime.project.bindings
        ):
            return place
        return replace(place, channel=old)
