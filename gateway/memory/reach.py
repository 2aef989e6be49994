"""Where a memory is put, and from where it can be found. All of memory's privacy is decided here."""

import json
from typing import NamedTuple

from gateway.scene import Scene


class Shelf(NamedTuple):
    """`place` is a conversation, a room or a person, and is empty for what the whole seed shares."""

    scope: str
    place: str

    def name(self, tenant: str | None, untrusted: bool) -> str:
        return json.dumps([tenant, *self, untrusted], separators=(",", ":"))


def collection(seed: str) -> str:
    return f"memories of {seed}"


def home(scene: Scene) -> Shelf:
    """Where what is said here goes. What is said in private stays that person's, under the scope `seed` too."""
    if _scope(scene) == "conversation":
        return _conversation(scene)
    if not _is_room(scene):
        return Shelf("person", scene.requester.id)
    return Shelf("seed", "") if _scope(scene) == "seed" else _room(scene)


def within_reach(scene: Scene, untrusted: bool) -> list[str]:
    """Those of the narrower scopes too, so that widening `scope` loses nothing, and shares nothing old."""
    shelves = [_conversation(scene)]
    if _scope(scene) != "conversation":
        shelves += [_room(scene)] if _is_room(scene) else _own(scene)
    if _scope(scene) == "seed":
        shelves.append(Shelf("seed", ""))
    return [shelf.name(scene.tenant, mark) for shelf in shelves for mark in {False, untrusted}]


def _scope(scene: Scene) -> str:
    return scene.seed.settings.memory.scope if scene.seed.settings.memory else "conversation"


def _is_room(scene: Scene) -> bool:
    """A run that no person asked for may post in several places, so it has a shelf of its own and no room's."""
    return scene.shared and ":user:" in scene.requester.id


def _conversation(scene: Scene) -> Shelf:
    return Shelf(
        "conversation", scene.conversation if _is_room(scene) else f"{scene.conversation} {scene.requester.id}"
    )


def _room(scene: Scene) -> Shelf:
    return Shelf("person", f"room {scene.address._replace(thread=None)}")


def _own(scene: Scene) -> list[Shelf]:
    """By id and not by name, so that an edit of `people` takes effect at once."""
    ids = scene.runtime.project.settings.people.get(scene.person, ())
    return [Shelf("person", id) for id in dict.fromkeys((scene.requester.id, *ids))]
