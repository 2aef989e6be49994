"""Who someone is, across platforms."""

from collections.abc import Collection, Mapping

from pydantic import BaseModel, ConfigDict

from gateway.core.addresses import CONSOLE


class Actor(BaseModel):
    """Someone on one account. `id` is `account:user:ID`, and each role is `account:role:ID`.

    `by_operator` says that the operator acts in their name. No platform has vouched that it is they.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    roles: frozenset[str] = frozenset()
    unknown_roles: frozenset[str] = frozenset()  # the platform did not say whether they have these
    by_operator: bool = False

    @property
    def real_id(self) -> str:
        """Who really acts."""
        return OPERATOR.id if self.by_operator else self.id

    @property
    def account(self) -> str:
        return self.id.partition(":")[0]

    @property
    def user(self) -> str:
        return self.id.split(":", 2)[-1]


OPERATOR = Actor(id=f"{CONSOLE}:user:operator", name="operator")
"""Whoever has the console's token or the command line. The two are one voter."""

ANYONE = Actor(id=f"{CONSOLE}:user:anyone", name="anyone")
"""The requester where none is named, whom no rule singles out."""

_RUNS = {"schedule": "the schedule {}", "webhook": "the webhook {}", "posting": "the assistant itself"}


def is_role(person: str) -> bool:
    return ":role:" in person


class People:
    """The `people` of gateway.yaml."""

    def __init__(self, ids_by_name: Mapping[str, Collection[str]]) -> None:
        self._ids = ids_by_name
        self._names = {id: name for name, ids in ids_by_name.items() for id in ids}

    def __contains__(self, id: str) -> bool:
        return id in self._names

    def key(self, person: str) -> str:
        """One text for one human: their name in `people`, or else their id."""
        return self._names.get(person, person)

    def voices(self, actor: Actor) -> frozenset[str]:
        """The keys of those whose one vote this uses: the operator who acts in somebody's name uses both."""
        return frozenset((self.key(actor.id), self.key(actor.real_id)))

    def aliases(self, actor: Actor) -> frozenset[str]:
        """Every way in which the config can refer to them."""
        key = self.key(actor.id)
        return frozenset((key, *self._ids.get(key, ()), *actor.roles))

    def is_among(self, actor: Actor, persons: Collection[str]) -> bool:
        return not self.aliases(actor).isdisjoint(persons)

    def name(self, actor: Actor) -> str:
        """For a card: their name in `people`, or else the one that they have chosen."""
        if actor.by_operator:
            return f"the operator as {self.key(actor.id)}"
        if actor.account in _RUNS and actor.name == actor.id and ":user:" not in actor.id:
            return _RUNS[actor.account].format(actor.user)
        return self._names.get(actor.id, actor.name)

    def label(self, actor: Actor) -> str:
        """For the operator. Anyone can choose a display name, so it never stands without the id."""
        if actor.by_operator:
            return f"the operator as {self.key(actor.id)}"
        if actor.id in self._names:
            return self._names[actor.id]
        return actor.name if actor.name == actor.id or actor == OPERATOR else f"{actor.name} ({actor.id})"

    def actor(self, person: str) -> Actor:
        """Someone who is named on the command line, and so has no known roles."""
        id = next(iter(self._ids[person])) if person in self._ids else person
        return Actor(id=id, name=self.key(id))


def operator_as(actor: Actor) -> Actor:
    """The operator, acting in this person's name."""
    return OPERATOR if actor.id == OPERATOR.id else actor.model_copy(update={"by_operator": True})
