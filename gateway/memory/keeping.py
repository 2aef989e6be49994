"""Writing memories down."""

import hashlib
from collections.abc import Sequence

from gateway.audit.chain import record
from gateway.loop.reasoning import without_reasoning
from gateway.loop.turn import Item, Message, Turn
from gateway.memory import mechanisms, reach
from gateway.mind import mood
from gateway.retrieval import entries
from gateway.retrieval.index import Index
from gateway.scene import Scene
from gateway.store.tables.memories import MemoryRow, Source
from gateway.store.transaction import Tx
from gateway.work import turns

LONGEST_SIDE = 700
NEIGHBOURS = 5


async def index_of(scene: Scene) -> Index[MemoryRow]:
    return await Index.of(scene, MemoryRow, reach.collection(scene.seed.id))


async def keep(scene: Scene, turn: Turn, key: str, text: str, source: Source, untrusted: bool) -> None:
    """The same `key` is kept only once. A turn that the classifier flagged is trusted no more than a web page."""
    id = hashlib.sha256(f"{scene.seed.id} {key}".encode()).hexdigest()[:16]
    shelf, untrusted = await reach.home(scene), untrusted or turn.suspicious
    if memory := await scene.runtime.store.write(_add, scene, turn, id, text, source, shelf, untrusted):
        scene.runtime.spawn(_settle(scene, memory))


async def reflect(scene: Scene, turn: Turn) -> None:
    """Keep the exchange itself."""
    settings = scene.seed.settings
    if settings.memory and settings.cognition.memory and (text := exchange(turn.items)):
        await keep(scene, turn, turn.id, text, Source.EXCHANGE, turn.untrusted)


def exchange(items: Sequence[Item]) -> str:
    """A turn's request and its answer, without the calls between. It is empty if either is missing."""
    asked = [text_of(item.message) for item in items if item.author]
    if not asked or items[-1].message["role"] != "assistant":
        return ""
    answer = without_reasoning(text_of(items[-1].message))
    return f"{asked[-1][:LONGEST_SIDE]}\n→ {answer[:LONGEST_SIDE]}"


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "[an image]") for part in content)


def _add(
    tx: Tx, scene: Scene, turn: Turn, id: str, text: str, source: Source, shelf: reach.Shelf, untrusted: bool
) -> MemoryRow | None:
    if tx.get(MemoryRow, id=id) or turns.is_erased(tx, scene.turn):
        return None
    seed = scene.seed
    memory = {
        "id": id,
        "shelf": shelf.name(scene.tenant, untrusted),
        "text": text,
        "seed": seed.id,
        "scope": shelf.scope,
        "address": str(scene.address),
        "person": scene.requester.id,
        "speakers": turn.speakers | {scene.requester},
        "untrusted": untrusted,
        "source": source,
        "created_at": tx.now,
        "strength": mechanisms.FIRST_STRENGTH[source],
        "mood": mood.current(tx, seed, scene.conversation).pad if seed.settings.cognition.memory else None,
    }
    entries.add(tx, MemoryRow, reach.collection(seed.id), [memory])
    record(tx, "memory.kept", seed.id, scene.requester.id, memory=id, scope=shelf.scope, untrusted=untrusted)
    return tx.one(MemoryRow, id=id)


async def _settle(scene: Scene, memory: MemoryRow) -> None:
    """Index it now, so that the next turn need not, and weigh it by how new it is."""
    index = await index_of(scene)
    await index.keep_up()
    if mechanisms.in_use(scene.seed.settings).novelty:
        hits = await index.search(memory.text, [memory.shelf], NEIGHBOURS)
        (likeness,) = await index.likeness([memory], [hit.row for hit in hits if hit.row.id != memory.id])
        strength = mechanisms.by_novelty(memory.strength, likeness)
        await scene.runtime.store.write(lambda tx: tx.update(MemoryRow, {"id": memory.id}, strength=strength))
