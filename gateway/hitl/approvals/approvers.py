"""Who decides a question, by the settings of this moment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from channels.content import Mention
from gateway.config.gateway_file import Group
from gateway.config.project import OWNER, Project
from gateway.core.addresses import PROGRAM, Address
from gateway.core.names import is_key
from gateway.core.people import OPERATOR, Actor, People, is_role
from gateway.runtime.web_messages import owner_of
from gateway.storage.db.tables import Approval
from gateway.storage.db.transaction import Tx

OWNER_NOTE = "owner"
MOST_MENTIONS = 40  # which leaves room for the card in a message of 2,000 characters


def owner(tx: Tx, project: Project) -> str | None:
    """Whoever paired. They count only while the project has no reviewers."""
    return None if project.settings.reviewers else tx.recall(OWNER_NOTE)


def group(tx: Tx, project: Project, name: str) -> Group:
    """A group that no longer exists leaves only the operator."""
    if name in project.settings.reviewers:
        return project.settings.reviewers[name]
    owners = tuple(filter(None, [owner(tx, project) if name == OWNER else None]))
    return Group.model_construct(channels=tuple(map(Address.parse, owners)), approvers=owners)


def is_reviewer(tx: Tx, project: Project, actor: Actor) -> bool:
    """In any group."""
    return project.people.is_among(actor, {*project.approvers, *project.admins, owner(tx, project) or OPERATOR.id})


@dataclass(frozen=True)
class ApproverSet:
    """The people who may decide one approval.

    `requesters` has the key of each person who asked for it, joined it or edited it.
    `mentions` is whom to notify in each channel.
    """

    people: People
    group: Group
    approvers: frozenset[str]
    channels: Sequence[Address]
    quorum: int
    requesters: frozenset[str]
    mentions: Mapping[Address, Sequence[Mention]] = field(default_factory=dict)

    @classmethod
    def of(cls, tx: Tx, project: Project, approval: Approval) -> "ApproverSet":
        names = filter(None, (approval.reviewers, approval.escalated_to))
        return cls.of_groups(project, approval, [group(tx, project, name) for name in names])

    @classmethod
    def of_groups(cls, project: Project, approval: Approval, groups: Sequence[Group]) -> "ApproverSet":
        requesters = (approval.request.requester, *approval.requesters)
        request, approvers = approval.request, {*project.admins, *(person for each in groups for person in each.people)}
        # Only a person's own call is theirs to confirm. Nobody admits themselves, or passes their own post.
        in_person = request.in_person and not is_key(request.requester.id)  # a key has no chat, and no vote
        if in_person and any(each.asks_requester for each in groups):
            approvers.add(request.requester.id)
        here = in_person and request.requester.account != PROGRAM and any(each.asks_here for each in groups)
        # Whoever asked in the console, and is among those who decide, gets the card where they asked.
        in_console = owner_of(request.address) == request.requester.id
        here |= in_console and project.people.is_among(request.requester, approvers)
        asked = [Address.parse(request.address)] if here else []
        approver_set = cls(
            people=project.people,
            group=groups[0],
            approvers=frozenset(approvers),
            channels=[*(address for each in groups for address in each.addresses), *asked],
            quorum=max(groups[0].quorum, approval.rationale.quorum),
            requesters=frozenset(key for one in requesters for key in project.people.voices(one)),
        )
        mentions: dict[Address, list[Mention]] = {}
        for each in (each for each in groups if each.notify):
            people = [*each.people, *[request.requester.id] * (each.asks_requester and in_person)]
            for room in (room for room in (*each.addresses, *asked * each.asks_here) if not room.peer):
                wanted = dict.fromkeys((*mentions.get(room, ()), *approver_set._mentions(people, room.account)))
                mentions[room] = list(wanted)[:MOST_MENTIONS]
        return replace(approver_set, mentions=mentions)

    def _mentions(self, people: Iterable[str], account: str) -> Iterator[Mention]:
        """Of those who are on this account, and whose approval would count."""
        for person in people:
            for id in sorted(self.people.aliases(self.people.actor(person))):
                actor = Actor(id=id, name="reviewer")
                if id.startswith(f"{account}:") and self.may_approve(actor):
                    yield Mention(id=actor.user, name=self.people.name(actor), role=is_role(id))

    def includes(self, actor: Actor) -> bool:
        return self.people.is_among(actor, self.approvers)

    def may_approve(self, actor: Actor) -> bool:
        own = not self.requesters.isdisjoint(self.people.voices(actor))
        self_approval = self.quorum == 1 if self.group.self_approval is None else self.group.self_approval
        return self.includes(actor) and (self_approval or not own)

    def counted(self, votes: Iterable[Actor]) -> tuple[Actor, ...]:
        """One vote for each person who may still approve. The operator is one person, whoever they vote as."""
        counted: list[Actor] = []
        for vote in filter(self.may_approve, votes):
            if all(self.people.voices(vote).isdisjoint(self.people.voices(other)) for other in counted):
                counted.append(vote)
        return tuple(counted)

    @property
    def grants(self) -> float | None:
        return self.group.grant_seconds if self.quorum == 1 else None

    @property
    def grants_tasks(self) -> bool:
        return self.group.grants_tasks and self.quorum == 1
