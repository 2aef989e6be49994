"""Scheduling from chat. Whatever is set posts in the conversation where it was asked for, and nowhere else."""

import contextlib
import hashlib
import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import Field
from sqlmodel import col

from gateway.config.schedules import GRACE, Cron, parse_time
from gateway.core.clock import LONGEST_DURATION, parse_duration
from gateway.core.names import is_key
from gateway.core.tool.definition import Tool, ToolError, confined, tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments
from gateway.features.proactive.schedules import timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import local, times_after, timestamp
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx

MOST_IN_CONVERSATION = 25
MOST_FOR_PERSON = 100
LONGEST_TEXT = 2000
_SHOWN = "%a %Y-%m-%d %H:%M %Z"


@tool(idempotent=True)
async def remind(
    context: BuiltInContext,
    action: Literal["set", "list", "cancel"] = "set",
    text: Annotated[str, Field(max_length=LONGEST_TEXT)] = "",
    when: Annotated[str, Field(max_length=64)] = "",
    id: Annotated[str, Field(max_length=64)] = "",
) -> Result:
    """Set a reminder in this conversation, or list or cancel its reminders and scheduled tasks.

    Args:
        text: For set: what to post, as plain text.
        when: For set: a delay such as 20m or 1h30m, or a local time such as 15:30 or 2027-01-04T09:00.
        id: For cancel: an id from the list.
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
    return await store.write(_add, context, "reminder", plan)


def _next_three(cron: str, now: datetime) -> str:
    timing = Timing(zone=str(now.tzinfo), cron=cron)
    times = itertools.islice(times_after(timing, now.timestamp()), 3)
    return "\n".join(["The next three runs:", *(f"{local(timing, each):{_SHOWN}}" for each in times)])


@tool(category="scheduling", idempotent=True, preview=_next_three)
async def schedule_task(
    context: BuiltInContext, prompt: Annotated[str, Field(pattern=r"\S", max_length=LONGEST_TEXT)], cron: Cron
) -> Result:
    """Carry out a prompt on a timetable, and post each result in this conversation.

    Args:
        prompt: What to do at each run. A run sees nothing of this conversation, so say all that it needs.
        cron: Unix cron, in local time: minute, hour, day, month, weekday. "0 9 * * 1" is Mondays at 09:00.
    """
    ctx = _outside_run(context.turn_context)
    timing = Timing(zone=ctx.project.settings.timezone, cron=cron)
    return await ctx.store.write(
        _add, context, "task", Plan(timing=timing, grace=GRACE, to=(), approve="auto", prompt=prompt)
    )


async def _check_task(ctx: TurnContext, _: Arguments) -> None:
    await ctx.store.read(_check_room, _outside_run(ctx))


TOOLS = (confined(remind), replace(schedule_task, lasting=True, precheck=_check_task))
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


def _add(tx: Tx, context: BuiltInContext, noun: str, plan: Plan) -> Result:
    """The name comes from the call's id, so a call that is made again after a crash adds no second schedule."""
    ctx, owner = context.turn_context, context.turn_context.requester
    key = timetable.Key(ctx.seed.id, f"{noun}-{hashlib.sha256(context.call_id.encode()).hexdigest()[:10]}")
    if not tx.get(Schedule, **key._asdict()):
        _check_room(tx, ctx)
        member = tx.one(TurnRow, id=ctx.turn).origin.member
        here = {"to": (str(ctx.address),), "owner": owner, "member": member, "untrusted": context.untrusted}
        timetable.put(tx, key, plan.model_copy(update=here), ctx.conversation)
        words = PersonalText(owner.id, plan.prompt or plan.text or "")
        record(tx, "schedule.added", key.seed, owner.id, words, name=key.name, address=str(ctx.address))
    return Result(f"Set. {_line(tx.one(Schedule, **key._asdict()))}")


def _check_room(tx: Tx, ctx: TurnContext) -> None:
    if tx.count(Schedule, Schedule.conversation == ctx.conversation) >= MOST_IN_CONVERSATION:
        raise ToolError(f"this conversation has its limit of {MOST_IN_CONVERSATION} reminders and tasks. Cancel one.")
    theirs = col(Schedule.person).in_(ctx.project.people.aliases(ctx.requester))
    if tx.count(Schedule, theirs) >= MOST_FOR_PERSON:
        raise ToolError(f"this person has their limit of {MOST_FOR_PERSON} reminders and tasks. Cancel one.")


def _list(tx: Tx, ctx: TurnContext) -> Result:
    rows = [row for row in tx.find(Schedule, "due_at", conversation=ctx.conversation) if row.due_at]
    listed = "\n".join(map(_line, rows)) or "Nothing is set in this conversation."
    owners = frozenset(row.plan.owner for row in rows if row.plan.owner)
    return Result(listed, untrusted=any(row.plan.untrusted for row in rows), speakers=owners)


def _cancel(tx: Tx, ctx: TurnContext, name: str) -> Result:
    row = tx.get(Schedule, seed=ctx.seed.id, name=ctx.secrets.mask(name), conversation=ctx.conversation)
    if not row:
        raise ToolError("nothing in this conversation has that id. List them to see the ids.")
    if row.person not in ctx.project.people.aliases(ctx.requester):
        raise ToolError("only whoever set it can cancel it, or an operator.")
    timetable.cancel(tx, row, ctx.requester.id)
    return Result(f"Cancelled {row.name}.")


def _line(row: Schedule) -> str:
    plan = row.plan
    due = f"{local(plan.timing, row.due_at):{_SHOWN}}" if row.due_at and not row.paused else "not due"
    repeats = f", then by the cron line {plan.timing.cron}" if plan.timing.cron else ""
    return f"{row.name}: {due}{repeats}: {plan.prompt or plan.text}"


async def withheld_from_runs(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """A run must not schedule more."""
    built_in = SCHEDULING & ctx.project.code.built_ins.keys()
    withheld = ctx.run or is_key(ctx.requester.id)  # a key has no chat to be reminded in
    return {name: tool for name, tool in tools.items() if name not in built_in} if withheld else tools
