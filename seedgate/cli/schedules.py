"""`schedules`. What these change is in the database, where a running gateway finds it within a second."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gateway.config.project import Project
from gateway.config.schedules import parse_time
from gateway.core.errors import ActionError, ConfigError
from gateway.core.people import OPERATOR
from gateway.core.settings import suggest
from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.listing import local_iso, summaries, summary
from gateway.features.proactive.schedules.tables import Plan, Schedule
from gateway.features.proactive.schedules.times import times_after, timestamp
from gateway.features.proactive.schedules.timetable import Key
from gateway.storage import project_data
from gateway.storage.db.transaction import Tx
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import SECRETS, emit, emit_rows

app = typer.Typer()


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
    """List the seeds' schedules, and what was set in chat.

    Example: seedgate schedules list --json
    """
    project = load_project(config)
    with open_store(project) as store:
        rows = store.read_now(summaries, timetable.planned(project, SECRETS))
    emit_rows(rows, as_json, ("seed", "name", "when", "state", "next", "last", "to"), "There are no schedules.")


@app.command("next")
def next_(
    seed: str,
    name: str,
    after: Annotated[str | None, typer.Option(metavar="TIME", help="By default, now.")] = None,
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 5,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Show a schedule's next times, in its own time zone.

    Example: seedgate schedules next digest daily --after 2027-01-04T12:00 --count 3
    """
    project, key = load_project(config), Key(seed, name)
    with open_store(project) as store:
        plan, row, now = store.read_now(lambda tx: (_plan(tx, project, key), tx.get(Schedule, **key._asdict()), tx.now))
    try:
        start = timestamp(parse_time(after), plan.timing.zone) if after else now
    except ValueError as error:
        raise ConfigError(f"--after: {error}.") from None
    anchor = row.due_at if row and row.plan.timing == plan.timing else None
    times = [local_iso(plan.timing, each) for each in itertools.islice(times_after(plan.timing, start, anchor), count)]
    emit(times, as_json, "\n".join(times) or "It does not run after that.")


@app.command()
def run(seed: str, name: str, config: Config = None, as_json: AsJson = False) -> None:
    """Queue a run now, even if it is paused. Its regular times stay as they are.

    Example: seedgate schedules run digest daily
    """
    run_now = partial(occurrences.run_now, by=OPERATOR.id)
    _change(config, Key(seed, name), run_now, as_json, "A run is queued for the gateway.")


@app.command()
def pause(seed: str, name: str, config: Config = None, as_json: AsJson = False) -> None:
    """Start no more runs until it is resumed.

    Example: seedgate schedules pause digest daily
    """
    _change(config, Key(seed, name), lambda tx, _, row: timetable.pause(tx, row, OPERATOR.id), as_json, "Paused.")


@app.command()
def resume(seed: str, name: str, config: Config = None, as_json: AsJson = False) -> None:
    """Go on from its next time.

    Example: seedgate schedules resume digest daily
    """
    _change(config, Key(seed, name), lambda tx, _, row: timetable.resume(tx, row, OPERATOR.id), as_json, "Resumed.")


@app.command()
def cancel(seed: str, name: str, config: Config = None, as_json: AsJson = False) -> None:
    """Remove a reminder or a task that was set in chat.

    Example: seedgate schedules cancel assistant task-3f9a1c07be
    """

    def remove(tx: Tx, project: Project, row: Schedule) -> None:
        if not row.person:
            raise ActionError(f"{name} is in the file of {seed}. Remove it there, or pause it.")
        timetable.cancel(tx, row, OPERATOR.id)

    _change(config, Key(seed, name), remove, as_json, "Cancelled.")


def _change(
    config: Path | None, key: Key, change: Callable[[Tx, Project, Schedule], None], as_json: bool, done: str
) -> None:
    project = load_project(config)

    def write(tx: Tx) -> dict[str, object]:
        timetable.put(tx, key, plan := _plan(tx, project, key))  # the gateway may not have read the file yet
        if not has_data:
            raise ActionError("This project has never run. Start it with `seedgate run` first.")
        change(tx, project, tx.one(Schedule, **key._asdict()))
        row = tx.get(Schedule, **key._asdict())
        gone = {} if row else {"status": "cancelled", "state": "cancelled", "next": None}
        return summary(tx, key, plan, row) | gone

    has_data = project_data.exists(project)
    with open_store(project, writes=True) as store:
        after = store.write_now(write)
    emit(after, as_json, f"{done} It is held because its seed is paused." if after["state"] == "held" else done)


def _plan(tx: Tx, project: Project, key: Key) -> Plan:
    if (row := tx.get(Schedule, **key._asdict())) and row.person:
        return row.plan
    entries = {entry.name: entry for entry in project.seed(key.seed).settings.schedules}
    if key.name not in entries:
        raise ConfigError(f"{key.seed} has no schedule `{key.name}`. {suggest(key.name, entries, 'schedules')}")
    return timetable.plan_of(project, entries[key.name], SECRETS)
