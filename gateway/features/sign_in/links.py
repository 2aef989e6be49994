"""Links that work once, for one person and one purpose. `GET /PURPOSE/TOKEN` should `find`, and its POST `use`."""

from collections.abc import Mapping

from sqlalchemy import delete
from sqlmodel import col

from channels.content import Reply
from channels.events import Place
from gateway.core.addresses import CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.features.sign_in.tables import OneTimeLink
from gateway.runtime import link_addresses
from gateway.runtime.outbox.messages import post
from gateway.storage.audit.keys import Keys
from gateway.storage.db.transaction import Tx, new_id

LIFE = 600


def issue(tx: Tx, purpose: str, actor: Actor, about: Mapping[str, str], life: float = LIFE) -> OneTimeLink:
    tx.connection.execute(delete(OneTimeLink).where(col(OneTimeLink.expires_at) <= tx.now))
    id, expires_at = new_id(16), tx.now + life
    tx.insert(OneTimeLink, id=id, purpose=purpose, person=actor.id, actor=actor, about=about, expires_at=expires_at)
    return tx.one(OneTimeLink, id=id)


def placeholder(link: OneTimeLink) -> str:
    """What stands for its address in the Markdown that is given to `send`."""
    return link_addresses.placeholder(link.purpose, link.id)


def send(tx: Tx, link: OneTimeLink, markdown: str, asked_in: Address, seed: str | None = None) -> None:
    """Post it where only the link's person can read it. The address is filled in on delivery, and never stored."""
    tell_privately(tx, link.actor, markdown, asked_in, seed, topic=f"{link_addresses.TOPIC}{link.id}")


def tell_privately(
    tx: Tx, actor: Actor, markdown: str, asked_in: Address, seed: str | None = None, topic: str | None = None
) -> None:
    """Where they asked, if that is a chat of their own, and else in a direct message."""
    if asked_in.account == CONSOLE or (asked_in.account, asked_in.peer) == (actor.account, actor.user):
        account, place = asked_in.account, place_of(asked_in)
    else:
        account, place = actor.account, Place("", peer=actor.user)
    post(tx, account, place, Reply(markdown=markdown), topic=topic, seed=seed, person=actor.id)


def find(tx: Tx, keys: Keys, purpose: str, token: str, visitor: Actor | None = None) -> OneTimeLink | None:
    """None if it is unknown, used or expired.

    The console stores what it shows, so a link there has only the id. It works for a `visitor` whose link it is.
    """
    id, is_proven = link_addresses.read_token(keys, token)
    link = tx.get(OneTimeLink, id=id, purpose=purpose)
    if link and tx.now < link.expires_at and (is_proven or (visitor and visitor.id == link.person)):
        return link
    return None


def use(tx: Tx, keys: Keys, purpose: str, token: str, visitor: Actor | None = None) -> OneTimeLink | None:
    """Like `find`, and nobody will find it again."""
    link = find(tx, keys, purpose, token, visitor)
    return link if link and tx.delete(OneTimeLink, id=link.id) else None
