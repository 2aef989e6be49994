"""Putting things in the outbox, and changing them there."""

from collections.abc import Iterable, Mapping

from channels.content import Card, Content, Mention, Reply
from channels.events import Place
from gateway.core.addresses import KEY, Address
from gateway.core.places import address_of, place_of
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Delivery, OutboundMessage
from gateway.storage.db.transaction import DeliveryDue, Tx, new_id

CARD_TOPIC = "approval:"
"""The topic of a card is this and its approval's id."""

UNDER_CARD = "under:"
"""A post with this and an approval's id as its topic goes into the thread of that approval's card."""

FROM_STAFF = "staff:"
"""The topic of what staff write to a customer is this and the hand-off's id."""

OF_RUN = "run:"
"""The topic of a run's post is this and its turn's id."""

WITHDRAWN = Reply(markdown="")
"""The content of a post that the chat should no longer show."""


def post(
    tx: Tx,
    account: str,
    place: Place,
    content: Content,
    *,
    topic: str | None = None,
    seed: str | None = None,
    person: str | None = None,
    asked_at: float | None = None,
) -> None:
    """`asked_at` is when the message came that this answers."""
    if account == KEY:  # it has no chat, and asks for its turn's outcome
        return
    chat = address_of(account, place).chat
    tx.insert(
        OutboundMessage,
        account=account,
        chat=chat,
        place=place,
        topic=topic,
        seed=seed,
        person=person,
        content=content,
        draft=_is_draft(content),
        key=new_id(16),
        asked_at=asked_at,
        created_at=tx.now,
        due_since=tx.now,
    )
    tx.signals.append(DeliveryDue(account, chat))


def revise(tx: Tx, topic: str, content: Content) -> list[OutboundMessage]:
    """Change every copy of a topic. Returns them as they were."""
    copies = tx.find(OutboundMessage, topic=topic)
    for copy in copies:
        if copy.content != (revised := _mentioning(content, _mentions(copy.content))):
            # A copy that failed was reported, and waits for `outbox retry`. A draft that failed was not.
            status = Delivery.FAILED if copy.status == Delivery.FAILED and not copy.draft else Delivery.DUE
            changes = {"content": revised, "draft": _is_draft(content), "revision": copy.revision + 1}
            tx.update(OutboundMessage, {"id": copy.id}, **changes, status=status, due_since=tx.now)
            tx.signals.append(DeliveryDue(copy.account, copy.chat))
    return copies


def publish(
    tx: Tx,
    topic: str,
    content: Content,
    to: Iterable[Address],
    *,
    seed: str,
    person: str,
    mentions: Mapping[Address, Iterable[Mention]] | None = None,
) -> None:
    """Change every copy of a topic, and add one wherever there is none yet.

    Nobody is mentioned twice on one account. An edit notifies nobody, so a further mention takes a further copy.
    """
    copies = revise(tx, topic, content)
    present = [Address(copy.account, copy.chat, copy.place.thread) for copy in copies]
    mentioned = {(copy.account, each.id) for copy in copies for each in _mentions(copy.content)}
    for address in dict.fromkeys(to):
        due = tuple(each for each in (mentions or {}).get(address, ()) if (address.account, each.id) not in mentioned)
        mentioned |= {(address.account, each.id) for each in due}
        if due or address not in present:
            copy = _mentioning(content, due)
            post(tx, address.account, place_of(address), copy, topic=topic, seed=seed, person=person)


def retry(tx: Tx, actor: str, id: int | None) -> list[int]:
    """Make one failed post due again, or all of them."""
    failed = _failed(tx, id)
    for row in failed:
        tx.update(OutboundMessage, {"id": row.id}, status=Delivery.DUE, due_since=tx.now)
        record(tx, "post.retried", row.seed, actor, post=row.id)
        tx.signals.append(DeliveryDue(row.account, row.chat))
    return [row.id for row in failed]


def discard(tx: Tx, actor: str, id: int | None) -> list[int]:
    """Give up on one failed post, or on all of them."""
    failed = _failed(tx, id)
    for row in failed:
        tx.update(OutboundMessage, {"id": row.id}, status=Delivery.CANCELLED)
        record(tx, "post.discarded", row.seed, actor, post=row.id)
    return [row.id for row in failed]


def _failed(tx: Tx, id: int | None) -> list[OutboundMessage]:
    which = {} if id is None else {"id": id}
    return tx.find(OutboundMessage, "id", None, status=Delivery.FAILED, draft=False, **which)


def _mentions(content: Content) -> tuple[Mention, ...]:
    return content.mentions if isinstance(content, Card) else ()


def _mentioning(content: Content, mentions: tuple[Mention, ...]) -> Content:
    """A card keeps its mentions for as long as it has buttons, since it may change before it has been delivered."""
    asks = isinstance(content, Card) and content.buttons
    return content.model_copy(update={"mentions": mentions}) if asks and mentions else content


def _is_draft(content: Content) -> bool:
    return isinstance(content, Reply | Card) and content.unfinished
