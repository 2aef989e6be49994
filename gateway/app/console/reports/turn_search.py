"""Searching the turns, from the newest down."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Row, Text, literal, select, tuple_, type_coerce

from gateway.app.console.reports.names import Names
from gateway.app.console.reports.related import related
from gateway.app.console.reports.terms import Term, Terms, fold, has_all, ids_of
from gateway.app.console.reports.turns import ENDINGS, Before, Summary, summaries
from gateway.config.project import Project
from gateway.core.places import conversation_id
from gateway.storage.db.batches import holds
from gateway.storage.db.tables import AuditEntry, TurnRow
from gateway.storage.db.transaction import Tx, table_of

PER_PAGE = 30
FILTERED_AT_ONCE = 15_000
READ_AT_ONCE = 3000
CHARACTERS_AT_ONCE = 4_000_000  # a turn with long tool results is many times the usual size
_BATCH = 200

State = Literal["answered", "failed", "stopped", "waiting", "running", "queued", "held"]
STATES = get_args(State)

_TURNS, _CHAIN = table_of(TurnRow).c, table_of(AuditEntry).c
_KEY = tuple_(_TURNS.created_at, _TURNS.id)
_Candidate = Row[*tuple[Any, ...]]
_Conditions = list[ColumnElement[bool]]


class Search(Terms, Before):
    person: Term = ""
    state: State | None = None


@dataclass(frozen=True)
class Found:
    """A page of turns. The next begins `before` that key. A `bounded` search stopped there with its page not full."""

    search: Search
    turns: list[Summary]
    before: Before | None
    bounded: bool


def find(tx: Tx, project: Project, search: Search) -> Found:
    names, about, ids = Names(tx, project.people), related(tx, search.words), ids_of(project, search.person)
    name = [] if ids else fold(search.person).split()
    indexed, scanned = _conditions(project, search)
    indexed += [_TURNS.person.in_(ids)] if ids else []
    indexed += [] if about.ids is None else [_TURNS.id.in_(about.turns)]

    keys = select(_TURNS.created_at, _TURNS.id).where(*indexed).order_by(_TURNS.created_at.desc(), _TURNS.id.desc())
    last: _Candidate | None = (
        tx.connection.execute(keys.offset(FILTERED_AT_ONCE - 1).limit(1)).first() if scanned else None
    )
    keys = keys.where(*scanned, *([_key(last.created_at, last.id) <= _KEY] if last else ()))
    most = READ_AT_ONCE if about.words or name else PER_PAGE + 1
    candidates = tx.connection.execute(keys.add_columns(_TURNS.person).limit(most)).all()
    last = candidates[-1] if len(candidates) == most else last

    found: list[_Candidate] = []
    characters = 0
    for start in range(0, len(candidates), _BATCH):
        if len(found) > PER_PAGE or characters > CHARACTERS_AT_ONCE:
            last = candidates[start - 1]
            break
        matching, read = _matching(tx, candidates[start : start + _BATCH], about.words, name, names)
        found, characters = found + matching, characters + read
    if is_full := len(found) > PER_PAGE:
        last = found[PER_PAGE - 1]
    rows = tx.find(TurnRow, "-created_at -id", id=tuple(each.id for each in found[:PER_PAGE]))
    before = Before(at=last.created_at, id=last.id) if last else None
    return Found(search, summaries(tx, rows, names), before, bool(before) and not is_full)


def _conditions(project: Project, search: Search) -> tuple[_Conditions, _Conditions]:
    """Those that an index answers, and those for which each turn has to be read."""
    indexed, scanned = [], []
    if search.at is not None:
        indexed.append(_key(search.at, search.id) > _KEY)
    if latest := search.latest(project):
        indexed.append(_TURNS.created_at <= latest)
    if search.seed:
        scanned.append(_TURNS.conversation.startswith(conversation_id(search.seed, ""), autoescape=True))
    if search.state == "answered":
        # Most are, so each turn's own entries are read, from its last. Concatenation keeps SQLite off the action index.
        answers = select(_CHAIN.seq).where(_CHAIN.about == _TURNS.id, _CHAIN.action.concat("") == "answer")
        scanned.append(answers.order_by(_CHAIN.seq.desc()).limit(1).scalar_subquery().is_not(None))
    elif search.state in ENDINGS.values():
        actions = [action for action, state in ENDINGS.items() if state == search.state]
        of_runs = (_CHAIN.action == "run.ended") & holds(_CHAIN.details, f'"ending":"{search.state}"')
        indexed.append(_TURNS.id.in_(select(_CHAIN.about).where(_CHAIN.action.in_(actions) | of_runs)))
    elif search.state:
        indexed.append(_TURNS.status == search.state)
    return indexed, scanned


def _key(at: float, id: str) -> ColumnElement[Any]:
    return tuple_(literal(at), literal(id))


def _matching(
    tx: Tx, batch: Sequence[_Candidate], words: Sequence[str], name: Sequence[str], names: Names
) -> tuple[list[_Candidate], int]:
    """Those that match, and how many characters were read to find them."""
    names.look_up(dict.fromkeys(each.person for each in batch))
    theirs = [each for each in batch if has_all(name, names[each.person])]
    if not words:
        return theirs, 0
    as_stored = [json.dumps(word, ensure_ascii=False)[1:-1] for word in words]
    stored = select(_TURNS.id, type_coerce(_TURNS.turn, Text)).where(_TURNS.id.in_([each.id for each in theirs]))
    turns = dict(tx.connection.execute(stored).all())

    def matches(person: str, turn: str) -> bool:
        """Parsing takes longer than looking, so only a turn that has the words somewhere is parsed."""
        return has_all(as_stored, f"{person} {turn}") and has_all(words, "\n".join((person, *_texts(turn))))

    return [each for each in theirs if matches(names[each.person], turns[each.id])], sum(map(len, turns.values()))


def _texts(stored: str) -> Iterator[str]:
    """What a turn is found by: where it was, what was asked and answered, and its calls without their results."""
    turn = from_json(stored)
    yield from (turn["seed"], turn["address"], turn["request"])
    for message in (item["message"] for item in turn["items"] if item["message"]["role"] == "assistant"):
        yield str(message.get("content") or "")
        yield from ("{name} {arguments}".format_map(call["function"]) for call in message.get("tool_calls") or ())
