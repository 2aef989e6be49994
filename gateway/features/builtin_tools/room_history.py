"""`read_channel`, and who may read which room with it."""

import json
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from channels.contract import Adapter
from channels.events import Message, Place
from channels.failures import ChannelError
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.core.addresses import CONSOLE, PROGRAM, Address
from gateway.core.clock import parse_duration, utc
from gateway.core.people import Actor
from gateway.core.places import covering, place_of
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.execution import Result, shorten
from gateway.core.tool.signature import Arguments
from gateway.features.handoff import state as handoffs
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.rooms import address_named, listing

MOST_MESSAGES = 300
MOST_CHARACTERS = 40_000
LONGEST_EACH = 2000
MOST_THREADS = 30
HERE = "here"


@tool(category="communication", read_only=True, untrusted=True, timeout="2m")
async def read_channel(context: BuiltInContext, channel: str = HERE, since: str = "1h") -> Result:
    """Read what others have written in a room and its threads, oldest first.

    Args:
        channel: Its #name or address. Left out, the room that you are in.
        since: How far back, such as 30m, 1h or 7d.
    """
    ctx = context.turn_context
    try:
        start = utc(max(ctx.clock.now() - parse_duration(since), 0))
    except ValueError as error:
        raise ToolError(str(error)) from None
    room = await _room(ctx, channel)
    adapter = ctx.adapter(room.account)
    if not (adapter and adapter.has_history):
        raise ToolError(f"{room.account} gives a bot no history, so that room cannot be read. Say so.")
    try:
        places, has_more = await _places(ctx, adapter, room, start)
        found = [message for place in places for message in await _newest(_history(ctx, adapter, room, place, start))]
    except ChannelError as error:
        raise ToolError(f"that room could not be read: {error}") from None
    return _report(ctx, room, sorted(found, key=lambda message: message.sent_at), has_more)


async def _check_room(ctx: TurnContext, arguments: Arguments) -> Arguments:
    return {**arguments, "channel": str(await _room(ctx, str(arguments["channel"])))}


READ_CHANNEL = replace(read_channel, precheck=_check_room)


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    note = ""

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal note
        note = note or f"read_channel can read: {await listing(ctx, await readable(ctx)) or 'nothing'}."
        return prompt.note(note)

    return agent.with_source(source) if ctx.seed.tools.get(READ_CHANNEL.name) is READ_CHANNEL else agent


async def _room(ctx: TurnContext, written: str) -> Address:
    """A refusal is the same whatever its cause, so it does not give away that a private room exists."""
    rooms, here = await readable(ctx), ctx.address._replace(thread=None)
    if written.strip().lower() in (HERE, str(ctx.address).lower()):
        written = str(here)
    if room := await address_named(ctx, written, rooms):
        return room
    raise ToolError(f"you cannot read that from here. You can read: {await listing(ctx, rooms) or 'nothing'}.")


async def readable(ctx: TurnContext) -> list[Address]:
    """The rooms that everyone who will see the answer may know of. A platform that cannot say means no."""
    project, listed = ctx.project, ctx.seed.settings.read_from
    audience = {Address.parse(each) for each in ctx.run.to} if ctx.run else {ctx.address}
    rooms, here = {each._replace(thread=None) for each in audience}, ctx.address._replace(thread=None)
    # A run takes place wherever it posts, which need not be a room that the seed was given to read.
    is_own = not ctx.run or here in listed or any(each.overlaps(here) for each in _answers_in(ctx))
    found = [here] if is_own and rooms == {here} else []
    if not listed or any([await _has_outsiders(ctx, each) for each in audience]):
        return found
    for room in listed:
        if project.tenant(covering(room.account, place_of(room))) == ctx.tenant and await _may_read(ctx, room, rooms):
            found.append(room)
    return list(dict.fromkeys(found))


def _answers_in(ctx: TurnContext) -> list[Address]:
    return [binding.address for binding in ctx.seed.settings.channels if binding.address.account != CONSOLE]


async def _has_outsiders(ctx: TurnContext, at: Address) -> bool:
    """Whether the place is open to anyone or shared with another company, or the person there is a guest."""
    if at.account == CONSOLE and ctx.adapter(ctx.requester.account) and ctx.requester.account != CONSOLE:
        at = Address(ctx.requester.account, f"user:{ctx.requester.user}")  # signing in does not make a guest a member
    if at.account in (CONSOLE, PROGRAM):
        return False
    place, bindings = ctx.place if at == ctx.address else place_of(at), ctx.project.bindings
    binding = next((bindings[each][1] for each in covering(at.account, place) if each in bindings), None)
    if (binding and binding.is_public) or not (adapter := ctx.adapter(at.account)):
        return True
    user = at.peer or (ctx.requester.user if ctx.requester.id.startswith(f"{at.account}:user:") else None)
    try:
        return bool(user and await adapter.is_guest(user)) or (not at.peer and await adapter.is_shared(at.chat))
    except ChannelError:
        return True


async def _may_read(ctx: TurnContext, room: Address, audience: set[Address]) -> bool:
    """A private room is read only in that room, or in the direct chat of one of its members."""
    if audience == {room._replace(thread=None)}:
        return True
    if room.peer or not (adapter := ctx.adapter(room.account)):
        return False
    try:
        if await adapter.is_public(room.chat):
            return True
        if len(audience) > 1 or not ctx.address.peer:
            return False
        reader, prefix = Actor(id=f"{ctx.address.account}:{ctx.address.chat}", name=""), f"{room.account}:user:"
        users = [id.removeprefix(prefix) for id in ctx.project.people.aliases(reader) if id.startswith(prefix)]
        return any([await adapter.is_member(room.chat, user) for user in users])
    except ChannelError:
        return False


async def _places(ctx: TurnContext, adapter: Adapter[Any], room: Address, since: datetime) -> tuple[list[Place], bool]:
    """The room and its threads, and whether some threads were left out. A private one is read only from inside."""
    is_here = room[:2] == ctx.address[:2]
    place = replace(ctx.place, thread=room.thread) if is_here else place_of(room)
    if room.thread:
        return [place], False
    page = await adapter.active_threads(place, since)
    own = [ctx.place] if is_here and ctx.place.thread else []
    threads = list(dict.fromkeys((*own, *(thread for thread in page.threads if not thread.private))))
    return [place, *threads[:MOST_THREADS]], len(threads) > MOST_THREADS


async def _history(
    ctx: TurnContext, adapter: Adapter[Any], room: Address, place: Place, since: datetime
) -> AsyncIterator[Message]:
    """Without what is written under a hand-off's card, since the staff's notes must reach no model."""
    has_handoffs = handoffs.is_staff_room(ctx.project, room.account, place)
    async for message in adapter.history(place, since):
        handoff = await ctx.store.read(handoffs.above, room.account, message) if has_handoffs else None
        if not handoff:
            yield message


async def _newest(messages: AsyncIterator[Message]) -> deque[Message]:
    """One more than is shown, which tells that some were left out."""
    kept = deque[Message](maxlen=MOST_MESSAGES + 1)
    async for message in messages:
        kept.append(message)
    return kept


def _report(ctx: TurnContext, room: Address, messages: list[Message], has_more: bool) -> Result:
    """One JSON object a line, so that no text can pass for another person's message."""
    lines, speakers, room_left = deque[str](), set[Actor](), MOST_CHARACTERS
    for message in reversed(messages[-MOST_MESSAGES:]):
        author = Actor(id=f"{room.account}:user:{message.author.id}", name=ctx.secrets.mask(message.author.name))
        entry = {
            "author": ctx.project.people.name(author) + " (a bot)" * message.author.bot,
            "time": f"{ctx.project.local_time(message.sent_at.timestamp()):%Y-%m-%d %H:%M %Z}",
            "thread": message.place.thread,
            "text": shorten(ctx.secrets.mask(message.text), LONGEST_EACH),
            "files": [file.name for file in message.attachments],
            "link": message.link,
        }
        line = json.dumps({key: value for key, value in entry.items() if value}, ensure_ascii=False)
        if (room_left := room_left - len(line)) < 0:
            break
        lines.appendleft(line)
        speakers.add(author)
    if has_more or len(lines) < len(messages):
        lines.appendleft("There were more messages than can be shown. These are the newest.")
    text = "\n".join(lines) or "Nobody else has written there in that time."
    return Result(text, untrusted=True, speakers=frozenset(speakers))
