"""The person whose data is asked for, and how stored documents name them."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import or_
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.people import OPERATOR, Actor
from gateway.storage.db.batches import Condition, holds


@dataclass(frozen=True)
class Subject:
    """The person whose data is asked for. `key` is their name in `people`, or else their one id."""

    key: str
    ids: tuple[str, ...]

    @classmethod
    def of(cls, project: Project, id: str) -> Self:
        """Any one id brings all the others."""
        key = project.people.key(id)
        return cls(key, tuple(project.settings.people.get(key, (id,))))

    def owns(self, person: Any) -> Condition:
        return col(person).in_(self.ids)

    def named_in(self, *documents: Any) -> Condition:
        return or_(*(holds(document, f'"id":{_json(id)}') for document in documents for id in self.ids))

    def user_in(self, document: Any, field: str) -> Condition:
        """For a document of an adapter's, which has only the platform's part of an id."""
        return or_(*(holds(document, f'"{field}":{_json(id.partition(":user:")[2])}') for id in self.ids))

    def is_(self, actor: Actor | None) -> bool:
        return actor is not None and actor.id in self.ids

    def is_among(self, actors: Iterable[Actor]) -> bool:
        return any(map(self.is_, actors))

    def unnamed(self, actor: Actor) -> Actor:
        """Their id stays, since votes and rules count by it. Their display name goes."""
        return actor.model_copy(update={"name": actor.id}) if self.is_(actor) and actor != OPERATOR else actor

    def all_unnamed(self, actors: Collection[Actor]) -> frozenset[Actor]:
        return frozenset(map(self.unnamed, actors))


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
