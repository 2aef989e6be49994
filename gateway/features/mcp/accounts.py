"""Who is signed in to which server, and `/connections`. Nothing here reads a token."""

import hashlib

from channels.events import Command, Notice
from channels.markdown.literal import code
from gateway.config.mcp import McpServer
from gateway.config.project import Project, Seed
from gateway.config.wording import wording_at
from gateway.core.people import Actor
from gateway.features.mcp.tables import OAuthRecord, State
from gateway.storage.audit.chain import record
from gateway.storage.db.subject import Subject
from gateway.storage.db.transaction import Tx

_KEPT = (State.CONNECTED, State.EXPIRED)
_ENDING_WORDS = ("revoke", "disconnect", "remove")


def endpoint_of(settings: McpServer) -> str:
    """A digest, since an address can hold a key."""
    return hashlib.sha256((settings.url or "").encode()).hexdigest()[:32]


def accounts_of(tx: Tx, project: Project, person: Actor | None) -> list[OAuthRecord]:
    """Those of all the ids that `people` gives this person today, the newest first. For None, the shared ones."""
    ids = Subject.of(project, person.id).ids if person else None
    return tx.find(OAuthRecord, "-created_at key", None, person=ids, state=_KEPT)


def account_at(tx: Tx, project: Project, server: str, person: Actor | None) -> OAuthRecord | None:
    """One that works, if they have any."""
    endpoint = endpoint_of(project.settings.tools.mcp[server])
    there = [account for account in accounts_of(tx, project, person) if account.endpoint == endpoint]
    return min(there, key=lambda account: account.state != State.CONNECTED, default=None)


def owner_for(tx: Tx, project: Project, server: str, person: Actor) -> str:
    """The id under which their tokens are, or will be."""
    account = account_at(tx, project, server, person)
    return (account and account.person) or person.id


def is_connected(tx: Tx, project: Project, server: str, person: Actor | None) -> bool:
    account = account_at(tx, project, server, person)
    return account is not None and account.state == State.CONNECTED


def revoke(tx: Tx, project: Project, server: str, person: Actor | None, by: Actor) -> bool:
    """The tokens are out of use at once. A running gateway then tells the service, and deletes them."""
    endpoint = endpoint_of(settings) if (settings := project.settings.tools.mcp.get(server)) else None
    theirs = accounts_of(tx, project, person)
    keys = tuple(account.key for account in theirs if account.server == server or account.endpoint == endpoint)
    if keys:
        tx.update(OAuthRecord, {"key": keys}, state=State.REVOKED)
        record(tx, "connection.revoked", None, by.id, server=server, shared=person is None)
    return bool(keys)


def revoked(tx: Tx) -> list[OAuthRecord]:
    return tx.find(OAuthRecord, state=State.REVOKED)


def are_offered(project: Project, seed: Seed) -> bool:
    return bool(project.personal_servers)


def command(tx: Tx, project: Project, here: Seed | None, account: str, asked: Command, person: Actor) -> Notice:
    """`/connections`, and `/connections revoke SERVER`."""
    say = wording_at(project, account, asked.place).say
    names = {each.endpoint: each.server for each in accounts_of(tx, project, person)}
    names |= {endpoint_of(project.settings.tools.mcp[server]): server for server in project.personal_servers}
    match asked.text.split():
        case [word, written] if word.lower() in _ENDING_WORDS:
            server = next((name for name in names.values() if name.lower() == written.lower()), written)
            answer = "connection_revoked" if revoke(tx, project, server, person, person) else "connection_unknown"
            return Notice(say(answer, service=code(server)), in_public=say(answer, service=code(written)))
        case [_, *_]:
            return Notice(say("connections_usage"))

    def line(each: OAuthRecord) -> str:
        settings = project.settings.tools.mcp.get(names[each.endpoint])
        works = each.state == State.CONNECTED and settings and endpoint_of(settings) == each.endpoint
        since = f"{project.local_time(each.created_at):%d %b %Y}"
        return "- " + say("connection" if works else "connection_idle", service=code(names[each.endpoint]), since=since)

    lines = "\n".join(map(line, accounts_of(tx, project, person)))
    listed = f"{say('connections', connections=lines)}\n\n{say('connections_usage')}"
    return Notice(listed if lines else say("no_connections"), in_public=say("connections_in_private"))
