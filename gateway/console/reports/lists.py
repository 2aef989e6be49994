"""The schedules and the forged tools, as their commands list them."""

from dataclasses import dataclass

from pydantic import BaseModel, JsonValue
from sqlalchemy import literal, tuple_
from sqlmodel import col, select

from gateway.console.reports.turns import Before
from gateway.forge import records
from gateway.forge.records import Forged
from gateway.scheduling.listing import summary
from gateway.scheduling.timetable import Key
from gateway.store.tables.schedules import Schedule
from gateway.store.transaction import Tx

PER_PAGE = 50


class ScheduleKey(BaseModel):
    seed: str = ""
    name: str = ""


@dataclass(frozen=True)
class Schedules:
    """Those in the seeds' files come whole, and those set in chat a page at a time."""

    from_files: list[tuple[Schedule, dict[str, object]]]
    from_chat: list[tuple[Schedule, dict[str, object]]]
    has_more: bool


@dataclass(frozen=True)
class ForgedTools:
    tools: list[tuple[Forged, dict[str, JsonValue]]]
    has_more: bool


def schedules(tx: Tx, after: ScheduleKey) -> Schedules:
    def summed_up(rows: list[Schedule]) -> list[tuple[Schedule, dict[str, object]]]:
        return [(row, summary(tx, Key.of(row), row.plan, row)) for row in rows]

    key = (col(Schedule.seed), col(Schedule.name))
    following = tuple_(*key) > tuple_(literal(after.seed), literal(after.name))
    query = select(Schedule).where(following, col(Schedule.person).is_not(None)).order_by(*key).limit(PER_PAGE + 1)
    from_chat, from_files = tx.rows(Schedule, query), tx.find(Schedule, "seed name", person=None)
    return Schedules(summed_up(from_files), summed_up(from_chat[:PER_PAGE]), len(from_chat) > PER_PAGE)


def forged_tools(tx: Tx, before: Before) -> ForgedTools:
    tools = records.listed(tx)[::-1]
    if before.at is not None:
        tools = [tool for tool in tools if (tool.row.created_at, tool.row.id) < (before.at, before.id)]
    return ForgedTools([(tool, records.summary(tx, tool)) for tool in tools[:PER_PAGE]], len(tools) > PER_PAGE)
