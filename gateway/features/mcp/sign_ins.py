"""A turn's wait for its requester to sign in to a server. The wait is a request, and its link goes to them alone."""

from collections.abc import Mapping

from channels.markdown.literal import escape
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import Address
from gateway.core.notices import Wording
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.features.mcp import accounts
from gateway.features.sign_in import links
from gateway.hitl.approvals import records
from gateway.hitl.approvals.deadlines import bring_up_to_date
from gateway.hitl.approvals.kinds.personal import SignIn, SignInTerms
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx

PURPOSE = "connect"
MOST_SIGN_INS = 3  # in one turn: the first, and two for further scopes


def ask(
    tx: Tx, project: Project, seed: str, asked: CallRequest, tool: str, server: str, challenge: Mapping[str, str]
) -> Approval | str:
    """The request to wait for, or why there is none. All the calls of a turn to one server share it."""
    subject = f"sign-in {asked.turn} {server}"
    earlier = tx.find(Approval, subject=subject)
    if pending := next((each for each in earlier if each.status == Status.PENDING), None):
        return pending
    if any(each.status != Status.APPROVED for each in earlier):
        return f"The requester did not sign in to {server}, so this call did not run. Do not call it again."
    if sum(bool(each.votes) for each in earlier) >= MOST_SIGN_INS:
        return f"{server} still refuses this call although the requester has signed in. Do not call it again."
    terms = SignInTerms(
        service=server, endpoint=accounts.endpoint_of(project.settings.tools.mcp[server]), challenge=dict(challenge)
    )
    request = CallRequest(requester=asked.requester, address=asked.address, turn=asked.turn)
    about = {"tool": tool, "arguments": terms.model_dump(), "rationale": Rationale()}
    waiting = records.open_approval(tx, project, Kind.SIGN_IN, subject, seed, request, "", about)
    link = links.issue(tx, PURPOSE, asked.requester, {"request": waiting.id}, SignIn.timeout)
    text = _wording(project, waiting).say(
        "connect_link_again" if terms.wants_more_scopes else "connect_link",
        service=escape(server),
        link=links.placeholder(link),
    )
    links.send(tx, link, text, Address.parse(asked.address), seed)
    return waiting


def open_request(tx: Tx, project: Project, id: str) -> Approval | None:
    """It, while it waits, and its server is still the one that asked."""
    request = tx.get(Approval, id=id, kind=Kind.SIGN_IN, status=Status.PENDING)
    if not request or (request.expires_at or 0) <= tx.now:
        return None
    terms = SignInTerms.of(request)
    is_same = terms.service in project.personal_servers and (
        accounts.endpoint_of(project.settings.tools.mcp[terms.service]) == terms.endpoint
    )
    return request if is_same else None


def complete(tx: Tx, project: Project, request: Approval, person: Actor) -> bool:
    """Their tokens are stored, so all their turns that wait for this server go on.

    If the request has ended since the browser came back, as it does in an erasure, the tokens are not kept.
    """
    server = SignInTerms.of(request).service
    if tx.one(Approval, id=request.id).status not in (Status.PENDING, Status.APPROVED):
        accounts.revoke(tx, project, server, person, person)
        return False
    record(tx, "connection.made", request.seed, person.id, server=server, shared=False)
    told = _wording(project, request).say("connected", service=escape(server))
    links.tell_privately(tx, person, told, Address.parse(request.request.address), request.seed)
    ids = Subject.of(project, person.id).ids
    for waiting in tx.find(Approval, "created_at", None, status=Status.PENDING, kind=Kind.SIGN_IN, person=ids):
        if SignInTerms.of(waiting).service == server:
            _close(tx, project, waiting.id, Status.APPROVED, person, votes=(person,))
    return True


def decline(tx: Tx, project: Project, request: Approval) -> None:
    _close(tx, project, request.id, Status.DENIED, request.request.requester)


def fail(tx: Tx, project: Project, request: Approval) -> None:
    _close(tx, project, request.id, Status.CANCELLED, None, note="Signing in cannot work until an operator mends it.")


def _close(tx: Tx, project: Project, id: str, status: Status, by: Actor | None, **changes: object) -> None:
    if (request := bring_up_to_date(tx, project, id)) and request.status == Status.PENDING:
        records.close(tx, project, request, status, by, **changes)


def _wording(project: Project, request: Approval) -> Wording:
    address = Address.parse(request.request.address)
    return wording_at(project, address.account, place_of(address), request.seed)
