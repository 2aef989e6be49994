"""Adding, pausing and removing schedules. The table follows the seeds' files, and also has what was set in chat."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from sqlalchemy import delete, update
from sqlmodel import col, select

from gateway.config.project import Project
from gateway.config.schedules import ScheduleSettings
from gateway.core.people import OPERATOR
from gateway.core.secrets import Secrets
from gateway.features.proactive.schedules.tables import Occurrence, Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import first_time, times_after, timestamp
from gateway.storage.audit.chain import record
from gateway.storage.db.batches import BatchUpdate, for_each
from gateway.storage.db.subject import Subject
from gateway.storage.db.transaction import Tx


class Key(NamedTuple):
    seed: str
    name: str

    @classmethod
    def of(cls, row: Schedule) -> Self:
        return cls(row.seed, row.name)


def planned(project: Project, secrets: Secrets) -> dict[Key, Plan]:
    """The schedules in the seeds' files."""
    return {
        Key(seed.id, entry.name): plan_of(project, entry, secrets)
        for seed in project.seeds.values()
        for entry in seed.settings.schedules
    }


def plan_of(project: Project, entry: ScheduleSettings, secrets: Secrets) -> Plan:
    zone = entry.timezone or project.settings.timezone
    return Plan(
        timing=Timing(zone=zone, cron=entry.cron, every=entry.every, at=entry.at and timestamp(entry.at, zone)),
        grace=entry.grace,
        to=tuple(map(str, entry.to)),
        approve=entry.approve,
        prompt=entry.prompt and secrets.mask(entry.prompt),
        text=entry.text and secrets.mask(entry.text),
    )


def differences(tx: Tx, plans: Mapping[Key, Plan]) -> list[tuple[Key, Plan | None]]:
    """What `put` has to be given for the table to match the files."""
    stored = {Key.of(row): row.plan for row in tx.find(Schedule, person=None)}
    return [(key, plans.get(key)) for key in {**stored, **plans} if stored.get(key) != plans.get(key)]


def put(tx: Tx, key: Key, plan: Plan | None, conversation: str | None = None) -> None:
    """Add, change or, with None, remove a schedule. A change keeps its pause and, if it can, its next time."""
    if plan is None:
        tx.delete(Schedule, **key._asdict())
    elif not (row := tx.get(Schedule, **key._asdict())):
        due, owner = first_time(plan.timing, tx.now), plan.owner and plan.owner.id
        about = {"plan": plan, "person": owner, "conversation": conversation, "created_at": tx.now}
        tx.insert(Schedule, **key._asdict(), **about, due_at=due, wake_at=due)
    elif row.plan != plan:
        set_due(tx, row, next_due(row, plan, tx.now), plan=plan)


def next_due(row: Schedule | None, plan: Plan, now: float) -> float | None:
    return row.due_at if row and row.plan.timing == plan.timing else first_time(plan.timing, now)


def set_due(tx: Tx, row: Schedule, due: float | None, **changes: object) -> None:
    paused = changes.get("paused", row.paused)
    tx.update(Schedule, Key.of(row)._asdict(), due_at=due, wake_at=None if paused else due, **changes)


def pause(tx: Tx, row: Schedule, by: str | None) -> None:
    """A run that has started goes on."""
    if not row.paused:
        set_due(tx, row, row.due_at, paused=True)
        record(tx, "schedule.paused", row.seed, by, name=row.name)


def resume(tx: Tx, row: Schedule, by: str) -> None:
    """Repeats that fell in the pause are not made up. A single time is, within its grace."""
    if row.paused:
        set_due(tx, row, row.due_at if row.plan.timing.at else _upcoming(tx, row), paused=False, failures=0)
        record(tx, "schedule.resumed", row.seed, by, name=row.name)


def cancel(tx: Tx, row: Schedule, by: str) -> None:
    """Remove a schedule that was set in chat. One from a file goes when its entry does."""
    forget(tx, row)
    record(tx, "schedule.cancelled", row.seed, by, name=row.name)


def forget(tx: Tx, row: Schedule) -> None:
    for table in (Schedule, Occurrence):
        tx.delete(table, **Key.of(row)._asdict())


def skip_overdue(tx: Tx) -> None:
    """After a restore: whatever fell due since the backup may have run."""
    for row in tx.rows(Schedule, select(Schedule).where(col(Schedule.due_at) <= tx.now)):
        set_due(tx, row, _upcoming(tx, row))
    for spent in tx.find(Schedule, due_at=None):
        if spent.person:
            forget(tx, spent)


def rewind(tx: Tx, project: Project) -> None:
    """After the clock was set back: each schedule is due at its first time from now on that has not run."""
    for row in tx.find(Schedule):
        timing = row.plan.timing
        if interval := timing.every or row.plan.delay:
            if row.due_at is not None and row.due_at > tx.now + interval:
                _count_from_now(tx, row, interval)
            continue
        for time in times_after(timing, tx.now):
            if row.due_at is not None and time >= row.due_at:
                break
            if not has_run(tx, row, time):
                set_due(tx, row, time)
                break


def has_run(tx: Tx, row: Schedule, due: float) -> bool:
    """Even as an earlier version of a schedule that has since been edited."""
    return tx.get(Occurrence, seed=row.seed, name=row.name, due_at=due) is not None


def _count_from_now(tx: Tx, row: Schedule, interval: float) -> None:
    """An interval is time that passes, so claims on the clock's readings must not hold it up."""
    plan, due = row.plan, tx.now + interval
    if plan.delay:
        plan = plan.model_copy(update={"timing": Timing(zone=plan.timing.zone, at=due)})
    its_claims = delete(Occurrence).filter_by(**Key.of(row)._asdict())
    tx.connection.execute(its_claims.where(col(Occurrence.due_at) > tx.now))
    set_due(tx, row, due, plan=plan)


def _upcoming(tx: Tx, row: Schedule) -> float | None:
    return next(times_after(row.plan.timing, tx.now, row.due_at), None)


def erase(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    def cancel_theirs(tx: Tx, row: Schedule) -> bool:
        cancel(tx, row, OPERATOR.id)
        return True

    return [for_each(Schedule, subject.owns(Schedule.person), cancel_theirs)]


def wake_held(tx: Tx, seed: str) -> None:
    held_back = (col(Schedule.seed) == seed, col(Schedule.wake_at) > col(Schedule.due_at))
    tx.connection.execute(update(Schedule).where(*held_back).values(wake_at=Schedule.due_at))
