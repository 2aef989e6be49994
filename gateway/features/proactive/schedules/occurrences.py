"""From a time that has come to a run. The claim, the queued turn and the next time are one transaction."""

import logging

from sqlalchemy import bindparam, delete
from sqlmodel import col, select

from channels.markdown.literal import escape
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.clock import UNITS, iso
from gateway.core.errors import ActionError
from gateway.features.proactive.runs.drafts import reason_to_review
from gateway.features.proactive.runs.lifecycle import said, start_run, written
from gateway.features.proactive.runs.trigger import Draft, Ending, RunTrigger
from gateway.features.proactive.schedules import timetable
from gateway.features.proactive.schedules.tables import Occurrence, Schedule
from gateway.features.proactive.schedules.times import catch_up
from gateway.features.proactive.schedules.timetable import Key
from gateway.hitl.alerts import alert
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import Owner, ProactiveRun
from gateway.storage.db.tables import TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses

log = logging.getLogger(__name__)

KIND = "schedule"
PAUSE_AFTER = 5
CLAIMS_KEPT = 7 * UNITS["d"]  # beyond their grace
LATEST_CLAIMS_KEPT = 400  # however old they look, since the clock may be wrong

_UPCOMING = select(Schedule).where(col(Schedule.wake_at) <= bindparam("by")).order_by(col(Schedule.wake_at)).limit(500)
_ITS_CLAIMS = (col(Occurrence.seed) == bindparam("of_seed"), col(Occurrence.name) == bindparam("of_name"))
_LATEST_FIRST = select(Occurrence.due_at).where(*_ITS_CLAIMS).order_by(col(Occurrence.due_at).desc()).correlate(None)
_OLD_CLAIMS = delete(Occurrence).where(
    *_ITS_CLAIMS,
    col(Occurrence.due_at) < bindparam("before"),
    col(Occurrence.due_at) <= _LATEST_FIRST.offset(LATEST_CLAIMS_KEPT).limit(1).scalar_subquery(),
)


def upcoming(tx: Tx, within: float) -> list[Schedule]:
    return tx.rows(Schedule, _UPCOMING, by=tx.now + within)


def start_if_due(tx: Tx, project: Project, key: Key) -> bool:
    """False if it has been changed or paused since its job was set, or another process was first."""
    row = tx.get(Schedule, **key._asdict())
    if not row or row.wake_at is None or row.wake_at > tx.now:
        return False
    _fall_due(tx, project, row)
    return True


def _fall_due(tx: Tx, project: Project, row: Schedule) -> None:
    """Of several times that have come, only the last runs."""
    first, plan = row.due_at or tx.now, row.plan
    due, following = catch_up(plan.timing, first, tx.now, plan.grace)
    if due != first and not timetable.has_run(tx, row, first):
        _note_missed(tx, row, first, until=due or tx.now)
    if due is not None and (hindrance := _hindrance(tx, row)):
        later = max(due + plan.grace, tx.now + 1)
        tx.update(Schedule, Key.of(row)._asdict(), due_at=due, wake_at=later, held_for=hindrance)
        return
    timetable.set_due(tx, row, following, held_for=None)
    if due is not None and _claim(tx, row, due):
        start(tx, project, row)
    elif row.person and following is None:
        timetable.forget(tx, row)


def _claim(tx: Tx, row: Schedule, due: float) -> bool:
    if timetable.has_run(tx, row, due):
        return False
    before = tx.now - row.plan.grace - CLAIMS_KEPT
    tx.connection.execute(_OLD_CLAIMS, {"of_seed": row.seed, "of_name": row.name, "before": before})
    tx.insert(Occurrence, seed=row.seed, name=row.name, due_at=due)
    return True


def _note_missed(tx: Tx, row: Schedule, first: float, until: float) -> None:
    why = row.held_for or _hindrance(tx, row) or "it was too late to start"
    log.warning("The schedule %s of %s missed its run of %s: %s.", row.name, row.seed, iso(first), why)
    record(tx, "schedule.missed", row.seed, None, name=row.name, due=iso(first), until=iso(until), why=why)
    tx.update(Schedule, Key.of(row)._asdict(), last_at=first, last_ending="missed")


def _hindrance(tx: Tx, row: Schedule) -> str | None:
    """What holds a run back. Whatever removes it wakes the schedule."""
    if pauses.is_paused(tx, row.seed):
        return "its seed was paused"
    return "the run before it had not ended" if is_running(tx, row) else None


def is_running(tx: Tx, row: Schedule) -> bool:
    """A run that waits for reviewers counts."""
    turn = row.turn and tx.get(TurnRow, id=row.turn)
    return bool(turn and turn.status != TurnStatus.ENDED)


def start(tx: Tx, project: Project, row: Schedule) -> str:
    """What somebody set in chat runs in their name, so that nobody escapes their rules or budget by scheduling."""
    plan = row.plan
    owner: Owner | None = None if not plan.owner else "member" if plan.member else "guest"
    run = ProactiveRun(kind=KIND, name=row.name, to=plan.to, approve=plan.approve, verbatim=not plan.owner, owner=owner)
    if plan.prompt:
        items = [said(plan.prompt, plan.untrusted, plan.owner)]
    else:
        text = f"⏰ {escape(plan.text or '')}" if plan.owner else plan.text or ""
        items = [said("Post the text that was scheduled.", author=plan.owner), written(text, plan.untrusted)]
    turn = start_run(tx, project, row.seed, run, plan.prompt or "", items, plan.owner, plan.asked_in)
    tx.update(Schedule, Key.of(row)._asdict(), turn=turn, last_at=tx.now, last_ending=None)
    return turn


def run_now(tx: Tx, project: Project, row: Schedule, by: str) -> None:
    """Start an extra run, even of a paused schedule. Its regular times stay as they are."""
    if is_running(tx, row):
        why = "`seedgate approvals list` shows if it waits."
        if pauses.is_paused(tx, row.seed):
            why = f"It is held because its seed is paused. `seedgate resume {row.seed}` resumes that."
        raise ActionError(f"The last run of {row.name} has not ended. {why}")
    record(tx, "schedule.asked", row.seed, by, name=row.name, turn=start(tx, project, row))


class ScheduleTrigger(RunTrigger):
    def objection(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        return None if tx.get(Schedule, seed=draft.turn.seed, name=draft.run.name) else "The schedule has been removed."

    def review(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        return reason_to_review(draft, tx.one(Schedule, seed=draft.turn.seed, name=draft.run.name).plan.approve)

    def ended(self, tx: Tx, project: Project, run: ProactiveRun, turn: Turn, ending: Ending) -> None:
        if not (row := tx.get(Schedule, seed=turn.seed, name=run.name)):
            return
        if row.person and row.due_at is None:
            timetable.forget(tx, row)
            return
        # A budget comes back by itself, so its refusal says nothing about the schedule.
        failures = {"failed": row.failures + 1, "refused": row.failures}.get(ending, 0)
        timetable.set_due(tx, row, row.due_at, failures=failures, last_ending=ending)  # frees one that was held back
        if failures >= PAUSE_AFTER and not row.paused:
            timetable.pause(tx, row, None)
            paused = f"The schedule {row.name} of {row.seed} is paused, after {failures} failures in a row."
            alert(tx, project, f"{paused} `seedgate schedules resume {row.seed} {row.name}` resumes it.", row.seed)
