"""The console's sessions. A session says who someone is. What they may do is worked out afresh for each request."""

import hmac
import secrets
from typing import NamedTuple

from sqlalchemy import delete
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.clock import UNITS
from gateway.core.people import OPERATOR, Actor
from gateway.features.sign_in.admission import is_admitted
from gateway.features.sign_in.tables import ConsoleSession
from gateway.runtime.runtime import Services
from gateway.storage.audit.chain import record
from gateway.storage.db.transaction import Tx

LIFE = 30 * UNITS["d"]
SHORT_LIFE = 12 * UNITS["h"]
"""For a session that rests on what cannot be asked again: a provider's claims, or a platform's word for a member."""


class Cookie(NamedTuple):
    value: str
    life: float


def start(tx: Tx, project: Project, token: str, actor: Actor, how: str, member: bool = False) -> Cookie | None:
    """None if nothing admits them. `how` is for the audit chain."""
    if not is_admitted(tx, project, actor, member):
        return None
    tx.connection.execute(delete(ConsoleSession).where(col(ConsoleSession.expires_at) <= tx.now))
    by_provider = actor.account == CONSOLE and actor != OPERATOR
    life = SHORT_LIFE if by_provider or not is_admitted(tx, project, actor) else LIFE
    cookie = Cookie(secrets.token_urlsafe(32), life)
    about = {"person": actor.id, "actor": actor, "listed": actor.id in project.people, "member": member}
    digest = _digest(token, cookie.value)
    tx.insert(ConsoleSession, digest=digest, **about, created_at=tx.now, expires_at=tx.now + life)
    record(tx, "session.started", None, actor.id, how=how)
    return cookie


def find(tx: Tx, token: str, cookie: str) -> ConsoleSession | None:
    session = tx.get(ConsoleSession, digest=_digest(token, cookie))
    return session if session and tx.now < session.expires_at else None


def end(tx: Tx, session: ConsoleSession, why: str) -> None:
    if tx.delete(ConsoleSession, digest=session.digest):
        record(tx, "session.ended", None, session.person, why=why)


def lapse(tx: Tx, project: Project, session: ConsoleSession, actor: Actor) -> str | None:
    """Why the session has to end, if it has to. `actor` is its person, with the roles that they have now."""
    if session.listed and actor.id not in project.people:
        return "left people"
    if actor.account == CONSOLE and actor != OPERATOR and not (project.settings.http and project.settings.http.login):
        return "no provider"
    return None if actor.unknown_roles or is_admitted(tx, project, actor, session.member) else "not admitted"


def end_lapsed(tx: Tx, project: Project) -> None:
    """Without waiting for their next request, by which time the settings may have changed back."""
    for session in tx.find(ConsoleSession):
        if why := lapse(tx, project, session, session.actor):
            end(tx, session, why)
        elif not session.listed and session.person in project.people:
            tx.update(ConsoleSession, {"digest": session.digest}, listed=True)


async def follow_settings(services: Services) -> None:
    store = services.store
    await store.write(end_lapsed, services.project)
    services.on_reload(lambda: services.spawn(store.write_until_stored(end_lapsed, services.project)))


def _digest(token: str, cookie: str) -> str:
    """Keyed with the console's token, so that a new token signs everyone out."""
    return hmac.digest(token.encode(), f"session {cookie}".encode(errors="replace"), "sha256").hex()
