"""Which conversations are with the staff, and which of the staff's messages belong to them."""

from sqlmodel import col, select

from channels.content import Content
from channels.events import Message, Place
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.places import address_of, place_of
from gateway.hitl.approvals import records
from gateway.runtime.outbox.messages import CARD_TOPIC, UNDER_CARD, post
from gateway.storage.db.batches import holds
from gateway.storage.db.tables import Approval, Delivery, Kind, OutboundMessage, Status
from gateway.storage.db.transaction import Tx


def open_in(tx: Tx, conversation: str) -> Approval | None:
    return tx.get(Approval, status=Status.PENDING, conversation=conversation, kind=Kind.HANDOFF)


def staff_rooms(project: Project) -> list[Address]:
    return [seed.settings.handoff.to for seed in project.seeds.values() if seed.settings.handoff]


def is_staff_room(project: Project, account: str, place: Place) -> bool:
    return any(room[:2] == address_of(account, place)[:2] for room in staff_rooms(project))


def above(tx: Tx, account: str, message: Message) -> Approval | None:
    """The hand-off in whose thread a message stands, or to whose card or relayed message it replies."""
    chat = address_of(account, message.place).chat
    posts = select(OutboundMessage.topic).where(
        col(OutboundMessage.status).in_(tuple(Delivery)),
        OutboundMessage.account == account,
        OutboundMessage.chat == chat,
    )
    for parent in filter(None, (message.place.thread, message.quoted and message.quoted.id)):
        for topic in filter(None, tx.values(posts.where(holds(OutboundMessage.receipts, f'"message":"{parent}"')))):
            id = topic.removeprefix(UNDER_CARD).removeprefix(CARD_TOPIC)
            if handoff := tx.get(Approval, id=id, kind=Kind.HANDOFF):
                return handoff
    return None


def restart_timeout(tx: Tx, project: Project, handoff: Approval) -> None:
    """The card gives the length of the silence and no time, so it is not redrawn."""
    if (seed := project.seeds.get(handoff.seed)) and (settings := seed.settings.handoff):
        at = tx.now + settings.timeout
        tx.update(Approval, {"id": handoff.id, "status": Status.PENDING}, expires_at=at, due_at=at)


def tell_staff(tx: Tx, project: Project, handoff: Approval, content: Content, person: str) -> None:
    """Post in the card's thread. `person` is whose words these are."""
    if (seed := project.seeds.get(handoff.seed)) and (settings := seed.settings.handoff):
        to = settings.to
        if not tx.get(OutboundMessage, topic=f"{CARD_TOPIC}{handoff.id}", account=to.account, chat=to.chat):
            records.show(tx, project, handoff)  # a reload has changed `to`
        post(tx, to.account, place_of(to), content, topic=f"{UNDER_CARD}{handoff.id}", seed=seed.id, person=person)
