"""Where a memory is put, and from where it can be found. All of memory's privacy is decided here."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Hashable
from contextlib import nullcontext, suppress
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache

from channels.failures import ChannelError
from gateway.core.addresses import Address
from gateway.core.places import covering, place_of
from gateway.features.memory.tables import MemoryRow
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services

log = logging.getLogger(__name__)

FRESH_SECONDS = 60
PATIENCE_SECONDS = 3
MOST_REMEMBERED = 10_000


class Partition(NamedTuple):
    """The scope in which a memory is stored. `place` is a conversation, a room, a person or a run."""

    scope: str
    place: str

    def name(self, tenant: str | None, untrusted: bool) -> str:
        return json.dumps([tenant, *self, untrusted], separators=(",", ":"))


COMMON = Partition("seed", "")


def collection(seed: str) -> str:
    return f"memories of {seed}"


async def partition_for(ctx: TurnContext) -> Partition:
    """Where what is said here goes. What is said in private stays that person's or that room's, under `seed` too."""
    if _scope(ctx) == "conversation" or ctx.run or ctx.place.private:
        return _conversation(ctx)
    if not ctx.shared:
        return Partition("person", ctx.requester.id)
    return COMMON if _scope(ctx) == "seed" and await is_public(ctx, ctx.address) else _room(ctx)


def private_partition(ctx: TurnContext) -> Partition:
    """For what came from the requester's own account at a service. Only their direct chats can find it."""
    return Partition("person", ctx.requester.id)


async def may_be_told(ctx: TurnContext, memory: MemoryRow) -> bool:
    """A room may have become private since one of its memories was shared, or be closed to this requester."""
    said_in = Address.parse(memory.address)
    is_here = said_in._replace(thread=None) == ctx.address._replace(thread=None) and not ctx.run
    if memory.scope != COMMON.scope or is_here:
        return True
    return await is_public(ctx, said_in) and await _lets_read(ctx, said_in)


def readable_partitions(ctx: TurnContext, untrusted: bool) -> list[str]:
    """Those of the narrower scopes too, so that widening `scope` loses nothing, and shares nothing old.

    A run may post in several places, so it reads only what all of them may hear.
    """
    partitions = [_conversation(ctx)]
    if _scope(ctx) != "conversation" and not ctx.run:
        partitions += [_room(ctx)] if ctx.shared else _own(ctx)
    if _scope(ctx) == "seed" and _stays_in_tenant(ctx):
        partitions.append(COMMON)
    return [partition.name(ctx.tenant, mark) for partition in partitions for mark in {False, untrusted}]


def _scope(ctx: TurnContext) -> str:
    return ctx.seed.settings.memory.scope if ctx.seed.settings.memory else "conversation"


def _conversation(ctx: TurnContext) -> Partition:
    """All the runs of one schedule count as one conversation."""
    place = f"run {ctx.run.kind}:{ctx.run.name}" if ctx.run else ctx.conversation
    return Partition("conversation", place if ctx.shared and not ctx.run else f"{place} {ctx.requester.id}")


def _room(ctx: TurnContext) -> Partition:
    return Partition("person", f"room {ctx.address._replace(thread=None)}")


def _own(ctx: TurnContext) -> list[Partition]:
    """By id and not by name, so that an edit of `people` takes effect at once."""
    ids = ctx.project.settings.people.get(ctx.person, ())
    return [Partition("person", id) for id in dict.fromkeys((ctx.requester.id, *ids))]


def _stays_in_tenant(ctx: TurnContext) -> bool:
    destinations = map(Address.parse, ctx.run.to if ctx.run else ())
    return all(ctx.project.tenant(covering(to.account, place_of(to))) == ctx.tenant for to in destinations)


async def is_public(services: Services, address: Address) -> bool:
    """A room counts as private if its platform cannot say."""
    return await _asked(services, address, None, partial(services.is_public, address))


async def _lets_read(ctx: TurnContext, room: Address) -> bool:
    """A run's posts are read by people whom nobody can name."""
    prefix, ids = f"{room.account}:user:", () if ctx.run else ctx.project.people.aliases(ctx.requester)
    users = frozenset(id.removeprefix(prefix) for id in ids if id.startswith(prefix))
    adapter = ctx.adapter(room.account)
    return adapter is not None and await _asked(ctx, room, users, partial(adapter.lets_read, room.chat, users))


async def _asked(services: Services, room: Address, about: Hashable, ask: Callable[[], Awaitable[bool]]) -> bool:
    known, key = await services.resource(_answers), (room.account, room.chat, about)
    with suppress(KeyError):
        return known[key]
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            answer = await ask()
    except (ChannelError, TimeoutError) as error:
        log.warning("The memories of %s stay there, since it may be private: %s", room, error)
        answer = False
    known[key] = answer
    return answer


def _answers(services: Services) -> nullcontext[TTLCache[Hashable, bool]]:
    return nullcontext(TTLCache(MOST_REMEMBERED, FRESH_SECONDS, services.clock.monotonic))
