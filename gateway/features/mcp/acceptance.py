"""Which definitions of a server's tools may reach a model.

A description is text that the model obeys. A server's first list is the operator's own choice. After that, a tool
that is new or has changed is held back until reviewers accept the difference, unless the server is `trusted`.
"""

import difflib
import hashlib
import json
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, TypeAdapter

from gateway.config.project import Project, Seed
from gateway.core.addresses import CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.tool.execution import shorten
from gateway.features.mcp.definitions import LONGEST_DESCRIPTION, Definition, Offer, tool_name
from gateway.hitl.approvals import records as approvals
from gateway.hitl.approvals.recheck import same_tool
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx

FULL_CARD = 20_000  # characters. Further tools get the next card
MOST_COMPARED = 1000  # lines. Comparing takes quadratic time

Definitions = Mapping[str, Definition]
"""By the tool's name in the project."""

_DEFINITIONS: TypeAdapter[Sequence[Definition]] = TypeAdapter(Sequence[Definition])


class Ledger(BaseModel):
    """What reviewers have said of one server's definitions. `asked` is those on the card of `approval`."""

    accepted: Definitions = {}
    refused: Definitions = {}
    asked: Definitions = {}
    approval: str | None = None


def ledger_of(tx: Tx, server: str) -> Ledger | None:
    """With the decision on its card, wherever that was made. None means that the server has never listed its tools."""
    if not (stored := tx.recall(_ledger_key(server))):
        listed = recall(tx, server)  # from a release that kept no ledger
        return Ledger(accepted={tool_name(server, each.name): each for each in reversed(listed)}) if listed else None
    ledger = Ledger.model_validate_json(stored)
    approval = tx.get(Approval, id=ledger.approval) if ledger.approval else None
    match approval and approval.status:
        case Status.PENDING:
            return ledger
        case Status.APPROVED:
            return Ledger(accepted={**ledger.accepted, **ledger.asked}, refused=ledger.refused)
        case Status.DENIED:
            return Ledger(accepted=ledger.accepted, refused={**ledger.refused, **ledger.asked})
    return Ledger(accepted=ledger.accepted, refused=ledger.refused)


def held_back(project: Project, server: str, offer: Offer, ledger: Ledger | None) -> Definitions:
    if project.settings.tools.mcp[server].trusted:
        return {}
    return _not_among(ledger.accepted if ledger else {}, offer.sources)


def review(tx: Tx, project: Project, server: str, offer: Offer) -> Ledger:
    """Brings the server's card in line with what it offers. A tool that no seed lists needs none yet."""
    ledger, settings = ledger_of(tx, server), project.settings.tools.mcp.get(server)
    if not ledger:
        ledger = Ledger(accepted=offer.sources)
    elif settings and settings.trusted:
        ledger.accepted = offer.sources
    held = _not_among(ledger.accepted, offer.sources)
    if ledger.approval and _not_among(held, ledger.asked):
        outdated = tx.one(Approval, id=ledger.approval)
        approvals.close(tx, project, outdated, Status.CANCELLED, note="The server or its settings have changed again.")
        ledger.approval, ledger.asked = None, {}
    undecided = _not_among(ledger.refused, held)
    for seed in project.seeds.values():
        wanted = {name: each for name, each in undecided.items() if project.code.is_for(name, seed.settings)}
        if wanted and not ledger.approval:
            _ask(tx, project, server, seed, ledger, wanted)
    tx.remember(_ledger_key(server), ledger.model_dump_json())
    return ledger


def reconsider(tx: Tx, server: str, by: Actor) -> list[str]:
    """Forgets what reviewers have refused, so that they are asked again. Returns the names of those tools."""
    ledger = ledger_of(tx, server)
    if not (ledger and ledger.refused):
        return []
    tx.remember(_ledger_key(server), ledger.model_copy(update={"refused": {}}).model_dump_json())
    record(tx, "tools.reconsidered", None, by.id, server=server, tools=list(ledger.refused))
    return list(ledger.refused)


def _ask(tx: Tx, project: Project, server: str, seed: Seed, ledger: Ledger, wanted: Definitions) -> None:
    differences: dict[str, str] = {}
    for name, definition in wanted.items():
        if sum(map(len, differences.values())) < FULL_CARD:
            differences[name] = _difference(ledger.accepted.get(name), definition)
    reasons = (
        f"The MCP server {server} has changed or added these tools. Lines with + are new, and lines with - are gone.",
        "A model follows what a tool says of itself, so look for orders that have nothing to do with the tool.",
        "No assistant gets these tools until you accept them.",
    )
    requester = Actor(id=f"mcp:server:{server}", name=f"the MCP server {server}")
    request = CallRequest(requester=requester, address=str(Address(CONSOLE, seed.id)), untrusted=True)
    about = {"tool": server, "arguments": differences, "rationale": Rationale(reasons=reasons)}
    reviewers = seed.policy.reviewers
    approval = approvals.open_approval(
        tx, project, Kind.DEFINITION, _ledger_key(server), seed.id, request, reviewers, about
    )
    ledger.approval, ledger.asked = approval.id, {name: wanted[name] for name in differences}
    record(tx, "tools.held", seed.id, None, server=server, tools=list(differences), approval=approval.id)


def _difference(before: Definition | None, after: Definition) -> str:
    old, new = _lines(before) if before else [], _lines(after)
    is_comparable = max(len(old), len(new)) <= MOST_COMPARED
    _, _, _, *changes = difflib.unified_diff(old if is_comparable else [], new, lineterm="")
    heading = "New tool" if not before else "Changed" if is_comparable else "Changed, and now reads"
    return "\n".join((f"{heading}:", *("…" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in changes)))


def _lines(definition: Definition) -> list[str]:
    """All that a model reads of a tool. Of its hints, only one is believed of a server that is not `trusted`."""
    description = shorten(definition.description, LONGEST_DESCRIPTION)
    schema = json.dumps(definition.parameters, indent=1, sort_keys=True, ensure_ascii=False)
    claim = [] if definition.open_world else ["It says that it reaches nothing outside."]
    return [*claim, *f"Name: {definition.name}\nDescription: {description}\nArguments: {schema}".split("\n")]


def _not_among(known: Definitions, definitions: Definitions) -> Definitions:
    return {name: each for name, each in definitions.items() if not _read_alike(known.get(name), each)}


def _read_alike(one: Definition | None, other: Definition) -> bool:
    return one is not None and (one == other or _lines(one) == _lines(other))


def _ledger_key(server: str) -> str:
    return f"mcp ledger {server}"


def recall(tx: Tx, server: str) -> Sequence[Definition]:
    """What the server last listed. It is stored, so that a restart finds the tools as the reviewers saw them."""
    return _DEFINITIONS.validate_json(tx.recall(_listing_key(server)) or "[]")


def note_listing(tx: Tx, project: Project, server: str, definitions: Sequence[Definition]) -> None:
    """`project` has the new tools already. Requests for those that have changed or gone are cancelled."""
    names = {tool_name(server, each.name) for each in (*recall(tx, server), *definitions)}
    listing = _DEFINITIONS.dump_json(definitions).decode()
    if listing != tx.recall(_listing_key(server)):
        tx.remember(_listing_key(server), listing)
        digest = hashlib.sha256(listing.encode()).hexdigest()
        record(tx, "tools.changed", None, None, server=server, tools=len(definitions), digest=digest)
    for approval in tx.find(Approval, status=Status.PENDING, kind=Kind.CALL):
        if approval.tool in names and not same_tool(project.code.tools.get(approval.tool or ""), approval.rationale):
            approvals.close(tx, project, approval, Status.CANCELLED, note="The tool has changed since it was asked.")


def _listing_key(server: str) -> str:
    return f"mcp server {server}"
