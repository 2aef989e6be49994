"""Who a program's users are, and where they talk: each in direct messages, with a thread for each session."""

import contextlib
from urllib.parse import quote

from gateway.config.project import Project
from gateway.core.addresses import PROGRAM, Address
from gateway.core.errors import ConfigError
from gateway.core.people import Actor, is_role

LONGEST_ID = 200


def requester_of(project: Project, user: str | None, session: str) -> Actor:
    """A name from `people`, or `account:user:ID`, is that person. With no user, the session stands alone."""
    if user is None or not str(user).strip():
        return Actor(id=f"{PROGRAM}:session:{_spelt(session)}", name="the user")
    if user in project.settings.people:
        return project.people.actor(user)
    with contextlib.suppress(ValueError):
        if ":" in str(user) and not is_role(known := project.names.person(user)):
            return project.people.actor(known)
    return Actor(id=f"{PROGRAM}:user:{_spelt(user)}", name=str(user))


def address_of(requester: Actor, session: str) -> Address:
    """Anyone but the program's own users is named in full, which no name of theirs can be mistaken for."""
    own = requester.id.startswith(f"{PROGRAM}:user:")
    peer = requester.user if own else f"={quote(requester.id, safe='@')}"
    return Address(PROGRAM, f"user:{peer}", _spelt(session))


def _spelt(id: object) -> str:
    """Any text, as an address can hold it. No two texts come out the same."""
    if not isinstance(id, str | int) or not 0 < len(str(id)) <= LONGEST_ID:
        raise ConfigError(f"A user or a session is named by a text of 1 to {LONGEST_ID} characters.")
    return quote(str(id), safe="@", errors="surrogatepass")
