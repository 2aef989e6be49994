"""People's names, for rows that hold only their ids."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic_core import from_json
from sqlalchemy import String, Text, column, func, select, type_coerce, values

from gateway.core.people import OPERATOR, Actor, People
from gateway.storage.audit.chain import about
from gateway.storage.audit.query import Entry
from gateway.storage.db.tables import Approval, TurnRow
from gateway.storage.db.transaction import Tx, table_of

_REQUESTER_WITHIN = 800  # characters from the start of a stored turn
_TURNS, _APPROVALS = table_of(TurnRow).c, table_of(Approval).c


class Names:
    """The names for one page. A name that someone chose is read from their last turn or vote, so it is erased too."""

    def __init__(self, tx: Tx, people: People, chosen: bool = True) -> None:
        """Without `chosen`, only the names in `people` are given."""
        self._tx, self._people, self._shows_chosen = tx, people, chosen
        self._labels: dict[str | None, str] = {None: ""}

    def __getitem__(self, id: str | None) -> str:
        return self._labels[id]

    def look_up(self, ids: Mapping[str | None, str | None]) -> None:
        """Each id may come with that of a request that they may have decided."""
        new = {id: request for id, request in ids.items() if id is not None and id not in self._labels}
        unlisted = [
            id for id in new if isinstance(id, str) and ":user:" in id and id not in self._people and id != OPERATOR.id
        ]
        unlisted = unlisted if self._shows_chosen else []
        chosen = {OPERATOR.id: OPERATOR.name, **dict(self._requesters(unlisted))}
        chosen = (
            dict(self._reviewers([request for id in unlisted if id not in chosen and (request := new[id])])) | chosen
        )
        for id in new:
            self._labels[id] = self._people.label(Actor(id=str(id), name=chosen.get(id, str(id))))

    def added_to(self, entries: Sequence[Entry]) -> list[Entry]:
        """Each gets its actor's name, as `by`."""
        self.look_up({entry["actor"]: about(entry["details"]) for entry in entries})
        return [entry | {"by": self[entry["actor"]]} for entry in entries]

    def _requesters(self, ids: Collection[str]) -> Iterator[tuple[str, str]]:
        if not ids:
            return
        wanted = values(column("id", String)).data([(id,) for id in ids]).cte("wanted")
        start = func.substr(type_coerce(_TURNS.turn, Text), 1, _REQUESTER_WITHIN)
        last = select(start).where(_TURNS.person == wanted.c.id).order_by(_TURNS.created_at.desc()).limit(1)
        for turn in filter(None, self._tx.values(select(last.scalar_subquery()).select_from(wanted))):
            if "name" in (requester := from_json(turn, allow_partial=True).get("requester", {})):
                yield requester["id"], requester["name"]

    def _reviewers(self, requests: Collection[str]) -> Iterator[tuple[str, str]]:
        if not requests:
            return
        deciders = select(_APPROVALS.votes, _APPROVALS.closed_by, _APPROVALS.editor).where(_APPROVALS.id.in_(requests))
        for votes, *others in self._tx.connection.execute(deciders).all():
            yield from ((actor.id, actor.name) for actor in (*votes, *others) if actor)
