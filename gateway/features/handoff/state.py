"""Which conversations are with the staff, and which of the staff's messages belong to them."""

import re

from sqlmodel import col, select

from channels.content import Content
from channels.events import Message, Place, Quoted
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.people import OPERATOR
from gateway.core.places import address_of, place_of
from gateway.hitl.approvals import records
from gateway.hitl.approvals.kinds.conversation import HandOff
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import CARD_TOPIC, UNDER_CARD, post
from gateway.storage.db.batches import holds
from gateway.storage.db.tables import Approval, Delivery, Kind, OutboundMessage, Status
from gateway.storage.db.transaction import Tx

NO_SETTING = "The assistant no longer hands over conversations, so nothing written here reaches the customer."
MOVED = "This hand-off has moved to another room. What is written here may no longer reach the customer."
_REQUEST_LINE = re.compile(r"^Request: (\w+)$", re.MULTILINE)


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
    topics: list[str | None] = []
    for parent in filter(None, (message.place.thread, message.quoted and message.quoted.id)):
        topics = tx.values(posts.where(holds(OutboundMessage.receipts, f'"message":"{parent}"')))
        for topic in filter(None, topics):
            id = topic.removeprefix(UNDER_CARD).removeprefix(CARD_TOPIC)
            if handoff := tx.get(Approval, id=id, kind=Kind.HANDOFF):
                return handoff
    return _shown_by(tx, message.quoted) if message.quoted and message.quoted.mine and not topics else None


def _shown_by(tx: Tx, unrecorded: Quoted) -> Approval | None:
    """On Telegram, a card whose send was never confirmed stays unknown by its id, and is sent again."""
    is_card = HandOff.title.format(seed="") in unrecorded.text.partition("\n")[0]
    ids = _REQUEST_LINE.findall(unrecorded.text)  # ours is the last, after the customer's words
    return tx.get(Approval, id=ids[-1], kind=Kind.HANDOFF) if is_card and ids else None


def may_answer_new_card(tx: Tx, account: str, message: Message) -> bool:
    """Staff can see a card before its id is stored: after a crash, or when the platform's answer was lost."""
    if message.author.bot or not (message.place.thread or message.quoted):
        return False
    due = tx.find(OutboundMessage, status=Delivery.DUE, account=account, chat=address_of(account, message.place).chat)
    ids = [post.topic.removeprefix(CARD_TOPIC) for post in due if post.topic and not post.receipts]
    return any(tx.get(Approval, id=id, kind=Kind.HANDOFF) for id in ids)


def restart_timeout(tx: Tx, project: Project, handoff: Approval) -> None:
    """The card gives the length of the silence and no time, so it is not redrawn."""
    if (seed := project.seeds.get(handoff.seed)) and (settings := seed.settings.handoff):
        at = tx.now + settings.timeout
        tx.update(Approval, {"id": handoff.id, "status": Status.PENDING}, expires_at=at, due_at=at)


def tell_staff(tx: Tx, project: Project, handoff: Approval, content: Content, person: str) -> None:
    """Post in the card's thread. `person` is whose words these are."""
    if (seed := project.seeds.get(handoff.seed)) and (settings := seed.settings.handoff):
        to = settings.to
        _move(tx, project, handoff, to)
        post(tx, to.account, place_of(to), content, topic=f"{UNDER_CARD}{handoff.id}", seed=seed.id, person=person)


def follow_settings(tx: Tx, project: Project) -> None:
    """After a start or a reload. Only the rooms in `handoff.to` are heard, so staff elsewhere have to be told."""
    for handoff in tx.find(Approval, status=Status.PENDING, kind=Kind.HANDOFF):
        if (seed := project.seeds.get(handoff.seed)) and (settings := seed.settings.handoff):
            _move(tx, project, handoff, settings.to)
            continue
        records.close(tx, project, handoff, Status.CANCELLED, OPERATOR, note=NO_SETTING)
        if seed:
            HandOff.tell_customer(tx, project, handoff)


def _move(tx: Tx, project: Project, handoff: Approval, to: Address) -> None:
    cards = tx.find(OutboundMessage, "id", topic=f"{CARD_TOPIC}{handoff.id}")
    if not any((card.account, card.chat) == to[:2] for card in cards):
        records.show(tx, project, handoff)
        for old in cards[-1:]:
            about = {"topic": f"{UNDER_CARD}{handoff.id}", "seed": handoff.seed, "person": handoff.person}
            post(tx, old.account, old.place, notice(MOVED), **about, asked_at=None)
