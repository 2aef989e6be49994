"""Schedules as an operator sees them."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import col, select

from gateway.core.clock import format_duration
from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import local
from gateway.features.proactive.schedules.timetable import Key
from gateway.storage.db.tables import Level, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses


class Standing(NamedTuple):
    """A schedule's present state. `waits_on` is the request that its run waits for."""

    state: str
    level: Level
    cause: str = ""
    fix: str = ""
    waits_on: str | None = None


def standing(tx: Tx, row: Schedule) -> Standing:
    last = tx.get(TurnRow, id=row.turn) if row.turn else None
    run = last if last and last.status != TurnStatus.ENDED else None
    why = f": {last.outcome.cause.rstrip('.')}." if last and last.outcome and last.outcome.cause else "."
    resume = f"`seedgate schedules resume {row.seed} {row.name}`"
    if (run or (row.due_at and not row.paused)) and pauses.is_paused(tx, row.seed):
        return Standing("held", Level.IDLE, "Its seed is paused.", f"`seedgate resume {row.seed}` resumes it.")
    if run and run.status == TurnStatus.WAITING:
        return Standing("waiting", Level.OK, "Its run waits for a decision.", waits_on=run.waits_on)
    if row.paused and row.failures >= occurrences.PAUSE_AFTER:
        cause = f"It paused itself after {row.failures} failures in a row{why}"
        return Standing("paused", Level.FAILING, cause, f"Remove the cause, then run {resume}.")
    if run:
        return Standing("running", Level.OK)
    if row.paused:
        return Standing("paused", Level.IDLE, fix=f"{resume} resumes it.")
    again = f"`seedgate schedules run {row.seed} {row.name}` tries it now."
    if row.failures or row.last_ending == "refused":
        return Standing("warning", Level.WARNING, f"Its last run failed{why}", again)
    if row.last_ending == "missed":
        return Standing("warning", Level.WARNING, "It missed its last run.", again)
    return Standing("active", Level.OK) if row.due_at else Standing("finished", Level.IDLE)


def watched(tx: Tx, most_from_chat: int) -> list[Schedule]:
    """All from the seeds' files, and those from chat that have failed most."""
    failing = select(Schedule).where(col(Schedule.failures) > 0, col(Schedule.person).is_not(None))
    failing = failing.order_by(col(Schedule.failures).desc()).limit(most_from_chat)
    return [*sorted(tx.find(Schedule, person=None), key=Key.of), *tx.rows(Schedule, failing)]


def summaries(tx: Tx, plans: Mapping[Key, Plan]) -> list[dict[str, object]]:
    rows = {Key.of(row): row for row in tx.find(Schedule, "created_at")}
    from_chat = {key: row.plan for key, row in rows.items() if row.person}
    return [summary(tx, key, plan, rows.get(key)) for key, plan in {**plans, **from_chat}.items()]


def summary(tx: Tx, key: Key, plan: Plan, row: Schedule | None) -> dict[str, object]:
    timing, due = plan.timing, timetable.next_due(row, plan, tx.now)
    if row and row.paused:
        status, due = "paused", None
    elif row and occurrences.is_running(tx, row):
        status = "running"
    else:
        status = "active" if due else "finished"
    now = standing(tx, row) if row else Standing(status, Level.IDLE)
    return key._asdict() | {
        "when": timing.cron or (f"every {format_duration(timing.every)}" if timing.every else "once"),
        "timezone": timing.zone,
        "to": " ".join(plan.to),
        "status": status,
        "state": now.state,
        "cause": now.cause,
        "next": due and local_iso(timing, due),
        "last": row and row.last_ending,
        "last_at": row and row.last_at and local_iso(timing, row.last_at),
        "failures": row.failures if row else 0,
        "set_by": row and row.person,
    }


def local_iso(timing: Timing, moment: float) -> str:
    return local(timing, moment).isoformat(timespec="seconds")
