"""Schedules as an operator sees them."""

from collections.abc import Mapping

from gateway.core.clock import format_duration
from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import local
from gateway.features.proactive.schedules.timetable import Key
from gateway.storage.db.transaction import Tx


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
    return key._asdict() | {
        "when": timing.cron or (f"every {format_duration(timing.every)}" if timing.every else "once"),
        "timezone": timing.zone,
        "to": " ".join(plan.to),
        "status": status,
        "next": due and local_iso(timing, due),
        "last": row and row.last_ending,
        "last_at": row and row.last_at and local_iso(timing, row.last_at),
        "failures": row.failures if row else 0,
        "set_by": row and row.person,
    }


def local_iso(timing: Timing, moment: float) -> str:
    return local(timing, moment).isoformat(timespec="seconds")
