"""The delivery worker's transactions."""

from collections.abc import Collection, Mapping

from sqlalchemy import bindparam, func
from sqlmodel import col, select

from channels.events import Place
from gateway.runtime.outbox.messages import CARD_TOPIC, OF_RUN, UNDER_CARD
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import Receipt
from gateway.storage.db.tables import Delivery, OutboundMessage, PostedMessage
from gateway.storage.db.transaction import FileSettled, Tx, new_id
from gateway.storage.queue.leases import hold_account

_CHATS_DUE = (
    select(OutboundMessage.chat)
    .where(OutboundMessage.status == Delivery.DUE, OutboundMessage.account == bindparam("account"))
    .distinct()
)


def chats_due(tx: Tx, account: str) -> list[str]:
    return tx.values(_CHATS_DUE, account=account)


def orphaned(tx: Tx, accounts: Collection[str], before: float) -> list[OutboundMessage]:
    """What was due by then for any account but these."""
    elsewhere = col(OutboundMessage.account).not_in(accounts)
    return tx.rows(
        OutboundMessage,
        select(OutboundMessage).where(
            OutboundMessage.status == Delivery.DUE, elsewhere, OutboundMessage.due_since < before
        ),
    )


def next_due(tx: Tx, account: str, chat: str) -> OutboundMessage | None:
    """The oldest, but drafts give way: each is the last thing in its conversation, so no order is broken."""
    return tx.get(OutboundMessage, "draft id", status=Delivery.DUE, account=account, chat=chat)


def next_in_turn(tx: Tx, account: str, chat: str, served: Mapping[str | None, int]) -> OutboundMessage | None:
    """Like `next_due`, but cards take turns by requester. `served` is higher for those who had one more recently.

    Each person's posts keep their order, and so do all that are not cards.
    """
    if not ((first := next_due(tx, account, chat)) and _is_card(first)):
        return first
    due = select(func.min(OutboundMessage.id)).where(
        OutboundMessage.status == Delivery.DUE,
        OutboundMessage.account == account,
        OutboundMessage.chat == chat,
        ~col(OutboundMessage.draft),
    )
    other = tx.values(due.where(~func.coalesce(OutboundMessage.topic, "").startswith(CARD_TOPIC)))
    heads = tx.rows(
        OutboundMessage,
        select(OutboundMessage).where(col(OutboundMessage.id).in_(due.group_by(col(OutboundMessage.person)))),
    )
    ready = (post for post in heads if _is_card(post) or (post.id in other and not is_under_card(post)))
    return min(ready, key=lambda post: (served.get(post.person, 0), post.id), default=first)


def _is_card(post: OutboundMessage) -> bool:
    return bool(post.topic and post.topic.startswith(CARD_TOPIC))


def is_under_card(post: OutboundMessage) -> bool:
    return bool(post.topic and post.topic.startswith(UNDER_CARD))


def card_above(tx: Tx, post: OutboundMessage) -> OutboundMessage | None:
    topic = CARD_TOPIC + (post.topic or "").removeprefix(UNDER_CARD)
    return tx.get(OutboundMessage, "id", topic=topic, account=post.account, chat=post.chat)


def advance(
    tx: Tx, process: str, post: OutboundMessage, place: Place, receipts: tuple[Receipt, ...], complete: bool
) -> bool:
    """Record what the chat now shows, and return whether more is due there. A post revised meanwhile stays due."""
    hold_account(tx, post.account, process)
    # A platform answers a repeated key with the message that had it, even one that is gone.
    key = new_id(16) if len(receipts) < len(post.receipts) else post.key
    shown = {"place": place, "receipts": receipts, "key": key, "failures": 0, "error": None}
    unchanged = {"id": post.id, "revision": post.revision, "status": Delivery.DUE}
    if not (complete and tx.update(OutboundMessage, unchanged, **shown, status=Delivery.SENT)):
        tx.update(OutboundMessage, {"id": post.id}, **shown)
    if post.content.kind == "file":
        tx.signals.append(FileSettled(post.topic))
    if post.topic and post.topic.startswith(OF_RUN):
        for receipt in receipts[len(post.receipts) :]:
            where = {"account": post.account, "chat": post.chat, "message": receipt.message}
            tx.delete(PostedMessage, **where)  # a room that has moved counts its messages from 1 again
            tx.insert(PostedMessage, **where, turn=post.topic.removeprefix(OF_RUN), at=tx.now)
    return next_due(tx, post.account, post.chat) is not None


def note_failure(tx: Tx, process: str, post: OutboundMessage, error: str) -> None:
    hold_account(tx, post.account, process)
    tx.update(OutboundMessage, {"id": post.id}, failures=post.failures + 1, error=error)


def give_up(tx: Tx, process: str, post: OutboundMessage, error: str) -> bool:
    """Returns whether something was lost that people should hear of."""
    hold_account(tx, post.account, process)
    return mark_failed(tx, post, error)


def mark_failed(tx: Tx, post: OutboundMessage, error: str) -> bool:
    where = {"id": post.id, "revision": post.revision}
    lost = (
        tx.update(OutboundMessage, where, status=Delivery.FAILED, failures=post.failures + 1, error=error)
        and not post.draft
    )
    if post.content.kind == "file":
        tx.signals.append(FileSettled(post.topic))
    if lost:
        record(tx, "post.failed", post.seed, None, post=post.id, to=f"{post.account}:{post.chat}")
    return bool(lost)
