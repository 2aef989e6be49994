"""Where a memory is put, and from where it can be found. All of memory's privacy is decided here."""

import json
from typing import NamedTuple

from gateway.basics.addresses import Address
from gateway.memory.rooms import is_public
from gateway.places import covering, place_of
from gateway.scene import Scene
from gateway.store.tables.memories import MemoryRow


class Shelf(NamedTuple):
    """`place` is a conversation, a room, a person or a run."""

    scope: str
    place: str

    def name(self, tenant: str | None, untrusted: bool) -> str:
        return json.dumps([tenant, *self, untrusted], separators=(",", ":"))


COMMON = Shelf("seed", "")


def collection(seed: str) -> str:
    return f"memories of {seed}"


async def home(scene: Scene) -> Shelf:
    """Where what is said here goes. What is said in private stays that person's or that room's, under `seed` too."""
    if _scope(scene) == "conversation" or scene.run or scene.place.private:
        return _conversation(scene)
    if not scene.shared:
        return Shelf("person", scene.requester.id)
    return COMMON if _scope(scene) == "seed" and await is_public(scene.runtime, scene.address) else _room(scene)


async def may_be_told(scene: Scene, memory: MemoryRow) -> bool:
    """A room may have become private since one of its memories was shared."""
    said_in = Address.parse(memory.address)
    is_here = said_in._replace(thread=None) == scene.address._replace(thread=None) and not scene.run
    return memory.scope != COMMON.scope or is_here or await is_public(scene.runtime, said_in)


def within_reach(scene: Scene, untrusted: bool) -> list[str]:
    """Those of the narrower scopes too, so that widening `scope` loses nothing, and shares nothing old.

    A run may post in several places, so it reads only what all of them may hear.
    """
    shelves = [_conversation(scene)]
    if _scope(scene) != "conversation" and not scene.run:
        shelves += [_room(scene)] if scene.shared else _own(scene)
    if _scope(scene) == "seed" and _stays_in_tenant(scene):
        shelves.append(COMMON)
    return [shelf.name(scene.tenant, mark) for shelf in shelves for mark in {False, untrusted}]


def _scope(scene: Scene) -> str:
    return scene.seed.settings.memory.scope if scene.seed.settings.memory else "conversation"


def _conversation(scene: Scene) -> Shelf:
    """All the runs of one schedule count as one conversation."""
    place = f"run {scene.run.kind}:{scene.run.name}" if scene.run else scene.conversation
    return Shelf("conversation", place if scene.shared and not scene.run else f"{place} {scene.requester.id}")


def _room(scene: Scene) -> Shelf:
    return Shelf("person", f"room {scene.address._replace(thread=None)}")


def _own(scene: Scene) -> list[Shelf]:
    """By id and not by name, so that an edit of `people` takes effect at once."""
    ids = scene.runtime.project.settings.people.get(scene.person, ())
    return [Shelf("person", id) for id in dict.fromkeys((scene.requester.id, *ids))]


def _stays_in_tenant(scene: Scene) -> bool:
    destinations = map(Address.parse, scene.run.to if scene.run else ())
    return all(scene.runtime.project.tenant(covering(to.account, place_of(to))) == scene.tenant for to in destinations)
