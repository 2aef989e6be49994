"""The schedules and the forged tools, as their commands list them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, JsonValue
from sqlalchemy import literal, tuple_
from sqlmodel import col, select

from gateway.app.console.reports.turns import Before
from gateway.features.forge import records
from gateway.features.forge.records import Forged
from gateway.features.proactive.schedules.listing import Standing, standing, summary
from gateway.features.proactive.schedules.tables import Schedule
from gateway.features.proactive.schedules.timetable import Key
from gateway.storage.db.transaction import Tx

PER_PAGE = 50


class After(BaseModel):
    """The last schedule on the page before, and the list that it is in."""

    of: Literal["files", "chat"] = "chat"
    seed: str = ""
    name: str = ""


class Listed(NamedTuple):
    """A row of the schedules. `card` is the address of the request that its run waits for."""

    row: Schedule
    about: dict[str, object]
    standing: Standing
    card: str | None


@dataclass(frozen=True)
class Listing:
    """A page of a list. `following` is the query of its next page."""

    schedules: list[Listed]
    following: dict[str, str] | None


@dataclass(frozen=True)
class Schedules:
    from_files: Listing
    from_chat: Listing


@dataclass(frozen=True)
class ForgedTools:
    tools: list[tuple[Forged, dict[str, JsonValue]]]
    has_more: bool


def schedules(tx: Tx, after: After) -> Schedules:
    """The list that is not being paged starts at its top."""
    starts = {"files": After(of="files"), "chat": After(of="chat"), after.of: after}
    return Schedules(_listing(tx, starts["files"]), _listing(tx, starts["chat"]))


def _listing(tx: Tx, after: After) -> Listing:
    key, person = (col(Schedule.seed), col(Schedule.name)), col(Schedule.person)
    query = select(Schedule).where(
        person.is_(None) if after.of == "files" else person.is_not(None),
        tuple_(*key) > tuple_(literal(after.seed), literal(after.name)),
    )
    rows = tx.rows(Schedule, query.order_by(*key).limit(PER_PAGE + 1))
    shown = rows[:PER_PAGE]
    following = {"of": after.of, **Key.of(shown[-1])._asdict()} if len(rows) > PER_PAGE else None
    return Listing([_listed(tx, row) for row in shown], following)


def _listed(tx: Tx, row: Schedule) -> Listed:
    now = standing(tx, row)
    card = now.waits_on and f"inbox#{now.waits_on}"
    return Listed(row, summary(tx, Key.of(row), row.plan, row), now, card)


def forged_tools(tx: Tx, before: Before) -> ForgedTools:
    tools = records.listed(tx)[::-1]
    if before.at is not None:
        tools = [tool for tool in tools if (tool.row.created_at, tool.row.id) < (before.at, before.id)]
    return ForgedTools([(tool, records.summary(tx, tool)) for tool in tools[:PER_PAGE]], len(tools) > PER_PAGE)
