"""Writing memories down, and removing them."""

import hashlib
from collections.abc import Sequence

from sqlmodel import col

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Item, Message, Turn
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.features.cognition import mood
from gateway.features.memory import mechanisms, scopes
from gateway.features.memory.tables import MemoryRow, Source
from gateway.features.search import entries
from gateway.features.search.index import Index
from gateway.runtime.context import TurnContext
from gateway.storage.audit.chain import record
from gateway.storage.db.batches import BatchUpdate, for_each
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Conversation, TurnRow
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import recap, turns

LONGEST_SIDE = 700
NEIGHBOURS = 5


async def index_of(ctx: TurnContext) -> Index[MemoryRow]:
    return await Index.of(ctx, MemoryRow, scopes.collection(ctx.seed.id))


async def keep(ctx: TurnContext, turn: Turn, key: str, text: str, source: Source, untrusted: bool) -> bool:
    """The same `key` is kept only once. A turn that the classifier flagged is trusted no more than a web page.

    Returns whether it was kept from the room, as something that may come from the requester's own account.
    """
    id = hashlib.sha256(f"{ctx.seed.id} {key}".encode()).hexdigest()[:16]
    partition, untrusted = await scopes.partition_for(ctx), untrusted or turn.suspicious
    may_be_private = ctx.shared and bool(ctx.project.personal_servers)
    if is_private := may_be_private and await ctx.store.read(_used_own_account, ctx, source):
        partition = scopes.private_partition(ctx)
    if memory := await ctx.store.write(_add, ctx, turn, id, text, source, partition, untrusted):
        ctx.spawn(_settle(ctx, memory))
    return is_private


def _used_own_account(tx: Tx, ctx: TurnContext, source: Source) -> bool:
    """A room has seen an exchange, but not a note, which the model may copy from any turn that it still sees."""
    ids = [ctx.turn]
    if source == Source.NOTE and (talk := tx.get(Conversation, id=ctx.conversation)):
        latest = tx.find(TurnRow, "-position", turns.REMEMBERED_TURNS + turns.DROPPED_AT_ONCE, conversation=talk.id)
        ids += [row.id for row in latest if row.position > talk.cleared and row.person == ctx.requester.id]
    return any(call.rationale.personal and call.started_at for call in recap.calls_of(tx, *ids))


async def reflect(ctx: TurnContext, turn: Turn) -> None:
    """Keep the exchange itself."""
    settings = ctx.seed.settings
    if settings.memory and settings.cognition.memory and (text := exchange(turn.items)):
        await keep(ctx, turn, turn.id, text, Source.EXCHANGE, turn.untrusted)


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
    tx: Tx,
    ctx: TurnContext,
    turn: Turn,
    id: str,
    text: str,
    source: Source,
    partition: scopes.Partition,
    untrusted: bool,
) -> MemoryRow | None:
    if tx.get(MemoryRow, id=id) or turns.is_erased(tx, ctx.turn):
        return None
    seed = ctx.seed
    memory = {
        "id": id,
        "partition": partition.name(ctx.tenant, untrusted),
        "text": text,
        "seed": seed.id,
        "scope": partition.scope,
        "address": str(ctx.address),
        "person": ctx.requester.id,
        "speakers": turn.speakers | {ctx.requester},
        "untrusted": untrusted,
        "source": source,
        "created_at": tx.now,
        "strength": mechanisms.FIRST_STRENGTH[source],
        "mood": mood.current(tx, seed, ctx.conversation).pad if seed.settings.cognition.memory else None,
    }
    entries.add(tx, MemoryRow, scopes.collection(seed.id), [memory])
    record(tx, "memory.kept", seed.id, ctx.requester.id, memory=id, scope=partition.scope, untrusted=untrusted)
    return tx.one(MemoryRow, id=id)


async def _settle(ctx: TurnContext, memory: MemoryRow) -> None:
    """Index it now, so that the next turn need not, and weigh it by how new it is."""
    index = await index_of(ctx)
    await index.keep_up()
    if mechanisms.in_use(ctx.seed.settings).novelty:
        hits = await index.search(memory.text, [memory.partition], NEIGHBOURS)
        (likeness,) = await index.likeness([memory], [hit.row for hit in hits if hit.row.id != memory.id])
        strength = mechanisms.by_novelty(memory.strength, likeness)
        await ctx.store.write(lambda tx: tx.update(MemoryRow, {"id": memory.id}, strength=strength))


# Removing a memory. Each index drops it when it next looks, and none of its files holds text.
def forget(tx: Tx, actor: Actor, seed: str, id: str) -> bool:
    if gone := entries.remove(tx, MemoryRow, col(MemoryRow.seed) == seed, col(MemoryRow.id) == id):
        record(tx, "memory.forgotten", seed, actor.id, memory=id)
    return bool(gone)


def erase(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    def unname_speaker(tx: Tx, row: MemoryRow) -> int:
        speakers = subject.all_unnamed(row.speakers)
        return speakers != row.speakers and tx.update(MemoryRow, {"id": row.id}, speakers=speakers)

    theirs = entries.removing(MemoryRow, subject.owns(MemoryRow.person))
    return [theirs, for_each(MemoryRow, subject.named_in(MemoryRow.speakers), unname_speaker)]


def expire(before: float) -> BatchUpdate:
    return entries.removing(MemoryRow, col(MemoryRow.created_at) < before)
