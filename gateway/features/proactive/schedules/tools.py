"""Scheduling from chat. What is set posts where it was asked for, in that whole room, or where `post_message` may."""

import contextlib
import hashlib
import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial
from typing import Annotated, Literal

from pydantic import Field
from sqlmodel import col, select

from gateway.config.schedules import GRACE, Cron, parse_time
from gateway.core.addresses import Address
from gateway.core.clock import LONGEST_DURATION, parse_duration
from gateway.core.names import is_key
from gateway.core.places import conversation_id
from gateway.core.tool.definition import Tool, ToolError, confined, tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments
from gateway.features.proactive.messaging.tools import POST_MESSAGE
from gateway.features.proactive.schedules import timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import local, times_after, timestamp
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.destinations import destination
from gateway.runtime.rooms import address_named
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx

MOST_IN_CONVERSATION = 25
MOST_FOR_PERSON = 100
LONGEST_TEXT = 2000
HERE = "here"
Channel = Annotated[str, Field(max_length=256)]
_SHOWN = "%a %Y-%m-%d %H:%M %Z"


@tool(idempotent=True)
async def remind(
    context: BuiltInContext,
    action: Literal["set", "list", "cancel"] = "set",
    text: Annotated[str, Field(max_length=LONGEST_TEXT)] = "",
    when: Annotated[str, Field(max_length=64)] = "",
    id: Annotated[str, Field(max_length=64)] = "",
    channel: Channel = "",
) -> Result:
    """Set a reminder, or list or cancel this room's reminders and scheduled tasks.

    Args:
        text: For set: what to post, as plain text.
        when: For set: a delay such as 20m or 1h30m, or a local time such as 15:30 or 2027-01-04T09:00.
        id: For cancel: an id from the list.
        channel: Leave it out for this thread or chat. Write "here" for this whole room, or give another room.
    """
    ctx = _outside_run(context.turn_context)
    store = ctx.store
    if action == "list":
        return await store.read(_list, ctx)
    if action == "cancel":
        return await store.write(_cancel, ctx, id.strip().lower())
    if not text.strip():
        raise ToolError("give the reminder's `text`.")
    project = ctx.project
    timing = Timing(zone=project.settings.timezone, at=moment_of(when, project.local_time(ctx.clock.now())))
    # A late reminder is better than none.
    plan = Plan(timing=timing, grace=LONGEST_DURATION, to=(), approve=False, text=text.strip(), delay=_delay(when))
    return await store.write(_add, context, "reminder", plan, await _posts_to(ctx, channel))


def _next_three(cron: str, now: datetime) -> str:
    timing = Timing(zone=str(now.tzinfo), cron=cron)
    times = itertools.islice(times_after(timing, now.timestamp()), 3)
    return "\n".join(["The next three runs:", *(f"{local(timing, each):{_SHOWN}}" for each in times)])


@tool(category="scheduling", idempotent=True, preview=_next_three)
async def schedule_task(
    context: BuiltInContext,
    prompt: Annotated[str, Field(pattern=r"\S", max_length=LONGEST_TEXT)],
    cron: Cron,
    channel: Channel = "",
) -> Result:
    """Carry out a prompt on a timetable, and post each result.

    Args:
        prompt: What to do at each run. A run sees nothing of this conversation, so say all that it needs.
        cron: Unix cron, in local time: minute, hour, day, month, weekday. "0 9 * * 1" is Mondays at 09:00.
        channel: Leave it out for this thread or chat. Write "here" for this whole room, or give another room.
    """
    ctx = _outside_run(context.turn_context)
    timing = Timing(zone=ctx.project.settings.timezone, cron=cron)
    plan = Plan(timing=timing, grace=GRACE, to=(), approve="auto", prompt=prompt)
    return await ctx.store.write(_add, context, "task", plan, await _posts_to(ctx, channel))


async def _posts_to(ctx: TurnContext, channel: str) -> Address:
    room, written = ctx.address._replace(thread=None), channel.strip()
    if not written or written == str(ctx.address):
        return ctx.address
    if written.lower() == HERE or await address_named(ctx, written, [room]):
        return room
    return await destination(ctx, written)


async def _check_channel(ctx: TurnContext, arguments: Arguments) -> Arguments:
    """Only another room keeps its address, which is how the guard tells that the call reaches one."""
    to = await _posts_to(ctx, str(arguments["channel"])) if arguments.get("action", "set") == "set" else ctx.address
    return {**arguments, "channel": {ctx.address._replace(thread=None): HERE, ctx.address: ""}.get(to, str(to))}


async def _check_task(ctx: TurnContext, arguments: Arguments) -> Arguments:
    await ctx.store.read(_check_room, _outside_run(ctx))
    return await _check_channel(ctx, arguments)


def _as_post(text: str, arguments: Arguments) -> Arguments | None:
    channel = arguments.get("channel")
    return {"channel": channel, "text": arguments[text]} if channel and channel != HERE else None


TOOLS = (
    replace(confined(remind), precheck=_check_channel, stands_for=(POST_MESSAGE, partial(_as_post, "text"))),
    replace(schedule_task, lasting=True, precheck=_check_task, stands_for=(POST_MESSAGE, partial(_as_post, "prompt"))),
)
SCHEDULING = frozenset(each.name for each in TOOLS)


def moment_of(written: str, now: datetime) -> float:
    """The moment that a delay, a time of day or a date and time stands for. A past time of day means tomorrow."""
    with contextlib.suppress(ValueError):
        if delay := _delay(written):
            return now.timestamp() + delay
        written = _bare(written)
        if re.fullmatch(r"\d\d?:\d\d", written):
            today = datetime.combine(now.date(), time.fromisoformat(written.zfill(5)), now.tzinfo)
            return (today if today > now else today + timedelta(days=1)).timestamp()
        if (moment := timestamp(parse_time(written), str(now.tzinfo))) <= now.timestamp():
            raise ToolError(f"that time is past. It is now {now:{_SHOWN}}.")
        return moment
    raise ToolError("write `when` as a delay such as 20m or 1h30m, or a local time such as 15:30 or 2027-01-04T09:00.")


def _delay(written: str) -> float | None:
    written = _bare(written)
    return parse_duration(written) if written[-1:].isalpha() and not written.endswith("z") else None


def _bare(written: str) -> str:
    return written.strip().lower().removeprefix("in ").removeprefix("at ")


def _outside_run(ctx: TurnContext) -> TurnContext:
    if ctx.run:
        raise ToolError("a scheduled run cannot schedule more.")
    return ctx


def _add(tx: Tx, context: BuiltInContext, noun: str, plan: Plan, to: Address) -> Result:
    """The name comes from the call's id, so a call that is made again after a crash adds no second schedule."""
    ctx, owner = context.turn_context, context.turn_context.requester
    key = timetable.Key(ctx.seed.id, f"{noun}-{hashlib.sha256(context.call_id.encode()).hexdigest()[:10]}")
    if not tx.get(Schedule, **key._asdict()):
        _check_room(tx, ctx)
        member = tx.one(TurnRow, id=ctx.turn).origin.member
        whose = {"owner": owner, "member": member, "untrusted": context.untrusted}
        where = {"to": (str(to),), "asked_in": str(ctx.address)}
        timetable.put(tx, key, plan.model_copy(update=whose | where), ctx.conversation)
        words = PersonalText(owner.id, plan.prompt or plan.text or "")
        record(tx, "schedule.added", key.seed, owner.id, words, name=key.name, address=str(ctx.address), to=str(to))
    return Result(f"Set. {_line(ctx, tx.one(Schedule, **key._asdict()))}")


def _check_room(tx: Tx, ctx: TurnContext) -> None:
    if tx.count(Schedule, Schedule.conversation == ctx.conversation) >= MOST_IN_CONVERSATION:
        raise ToolError(f"this conversation has its limit of {MOST_IN_CONVERSATION} reminders and tasks. Cancel one.")
    theirs = col(Schedule.person).in_(ctx.project.people.aliases(ctx.requester))
    if tx.count(Schedule, theirs) >= MOST_FOR_PERSON:
        raise ToolError(f"this person has their limit of {MOST_FOR_PERSON} reminders and tasks. Cancel one.")


def _in_sight(tx: Tx, ctx: TurnContext) -> list[Schedule]:
    """What was set in this conversation, what was set in this room for all of it, and the requester's own here.

    Other people's stay out of sight if they are for another thread, which may be a private one.
    """
    room = ctx.address._replace(thread=None)
    theirs = ctx.project.people.aliases(ctx.requester)

    def is_in_room(address: str) -> bool:
        return Address.parse(address)._replace(thread=None) == room

    def is_shown(row: Schedule) -> bool:
        to = row.plan.to[0]
        asked_in = row.plan.asked_in or to
        if row.person in theirs:
            return is_in_room(asked_in) or is_in_room(to)
        return row.conversation == ctx.conversation or (is_in_room(asked_in) and to == str(room))

    near = col(Schedule.conversation).startswith(conversation_id(ctx.seed.id, room), autoescape=True)
    candidates = select(Schedule).where(Schedule.seed == ctx.seed.id, near | col(Schedule.person).in_(theirs))
    return list(filter(is_shown, tx.rows(Schedule, candidates.order_by(col(Schedule.due_at)))))


def _list(tx: Tx, ctx: TurnContext) -> Result:
    rows = [row for row in _in_sight(tx, ctx) if row.due_at]
    listed = "\n".join(_line(ctx, row) for row in rows) or "Nothing is set here."
    owners = frozenset(row.plan.owner for row in rows if row.plan.owner)
    return Result(listed, untrusted=any(row.plan.untrusted for row in rows), speakers=owners)


def _cancel(tx: Tx, ctx: TurnContext, name: str) -> Result:
    if not (row := next((row for row in _in_sight(tx, ctx) if row.name == name), None)):
        raise ToolError("nothing here has that id. List them to see the ids.")
    if row.person not in ctx.project.people.aliases(ctx.requester):
        raise ToolError("only whoever set it can cancel it, or an operator.")
    timetable.cancel(tx, row, ctx.requester.id)
    return Result(f"Cancelled {row.name}.")


def _line(ctx: TurnContext, row: Schedule) -> str:
    plan = row.plan
    due = f"{local(plan.timing, row.due_at):{_SHOWN}}" if row.due_at and not row.paused else "not due"
    repeats = f", then by the cron line {plan.timing.cron}" if plan.timing.cron else ""
    where = "" if plan.to == (str(ctx.address),) else f", in {plan.to[0]}"
    return f"{row.name}: {due}{repeats}{where}: {plan.prompt or plan.text}"


async def withheld_from_runs(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """A run must not schedule more."""
    built_in = SCHEDULING & ctx.project.code.built_ins.keys()
    withheld = ctx.run or is_key(ctx.requester.id)  # a key has no chat to be reminded in
    return {name: tool for name, tool in tools.items() if name not in built_in} if withheld else tools
