"""Which seed answers in a place, and who may talk to it there."""

from dataclasses import dataclass

from channels.events import Place, User
from gateway.config.project import Project, Seed
from gateway.config.seed_file import EVERYONE, Binding
from gateway.core.addresses import ANY_DM, CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.places import address_of, conversation_id, covering
from gateway.features.handoff.state import is_staff_room, staff_rooms
from gateway.hitl.approvals.approvers import is_reviewer
from gateway.storage.db.tables import Admission
from gateway.storage.db.transaction import Tx


@dataclass(frozen=True)
class Route:
    """The seed and binding that serve a place.

    `address` is the place itself, and `binding.address` the one that covers it.
    """

    seed: Seed
    binding: Binding
    address: Address
    place: Place

    @property
    def conversation(self) -> str:
        return conversation_id(self.seed.id, self.address)


def route(project: Project, account: str, place: Place) -> Route | None:
    bound = next((project.bindings[each] for each in covering(account, place) if each in project.bindings), None)
    return Route(*bound, address_of(account, place), place) if bound else None


def is_heard(project: Project, account: str, place: Place) -> bool:
    """Whether a seed answers in a place, or staff may answer a customer from there."""
    return route(project, account, place) is not None or is_staff_room(project, account, place)


def overhears(project: Project, account: str) -> bool:
    """Whether messages in one of the account's rooms matter that do not mention the bot."""
    return any(room.account == account and not room.peer for room in staff_rooms(project)) or any(
        address.account == account and not (address.peer or address.chat == ANY_DM) and binding.respond != "mention"
        for address, (_, binding) in project.bindings.items()
    )


def is_admitted(tx: Tx, project: Project, route: Route, user: User, actor: Actor) -> bool:
    binding = route.binding
    if route.address.account == CONSOLE:
        return project.people.is_among(actor, project.admins) or route.seed.id in project.console_seeds(actor)
    if binding.allow:
        return EVERYONE in binding.allow or project.people.is_among(actor, binding.allow)
    if not binding.address.is_wildcard or user.member or actor.id in project.people:
        return True
    return is_reviewer(tx, project, actor) or tx.get(Admission, seed=route.seed.id, person=actor.id) is not None
