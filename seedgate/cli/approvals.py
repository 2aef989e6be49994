"""`approvals`. A decision made here takes the same transaction as a button's."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from channels.markdown.plain import plain
from gateway.config.project import Project
from gateway.core.clock import iso
from gateway.core.errors import ActionError
from gateway.core.people import operator_as
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.decisions import Refusal, decide
from gateway.hitl.approvals.kinds import KINDS, operators_card
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Approval, Status
from seedgate.cli.common import AsJson, AsPerson, Config, actor_named, load_project, open_store
from seedgate.cli.output import SECRETS, emit, emit_rows

app = typer.Typer()

Revision = Annotated[int | None, typer.Option(help="Refuse if it has been edited since `show` gave this revision.")]


class Outcome(StrEnum):
    RAN = "ran"
    NOT_RUN = "not-run"


@app.command("list")
def list_(
    everything: Annotated[bool, typer.Option("--all", help="Decided ones too.")] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List the pending requests.

    Example: seedgate approvals list --all
    """
    project = load_project(config)
    with open_store(project) as store:
        statuses = tuple(Status) if everything else (Status.PENDING,)
        found = store.read_now(lambda tx: tx.find(Approval, "created_at", status=statuses))
    columns = ("id", "status", "kind", "seed", "requester", "tool", "arguments")
    emit_rows((_summary(project, approval) for approval in found), as_json, columns, "Nothing is waiting.")


@app.command()
def show(id: str, config: Config = None, as_json: AsJson = False) -> None:
    """Show a request's card.

    Example: seedgate approvals show ID
    """
    project = load_project(config)
    with open_store(project) as store:
        _print(store, project, _find(store, id), as_json)


@app.command()
def approve(
    id: str,
    person: AsPerson = None,
    revision: Revision = None,
    task: Annotated[bool, typer.Option("--task", help="Allow for this task, if the card offers that.")] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Cast the operator's one vote, with --as in an approver's name.

    Example: seedgate approvals approve ID --as ana
    """
    _decide(config, person, Choice(Action.GRANT_TASK if task else Action.APPROVE, id, revision), as_json)


@app.command()
def deny(
    id: str,
    person: AsPerson = None,
    note: Annotated[str | None, typer.Option(help="A note that the model sees.")] = None,
    send_back: Annotated[bool, typer.Option("--send-back", help="For a post: ask for a new draft.")] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """End a request. Nothing runs.

    Example: seedgate approvals deny ID --note "Too much"
    """
    _decide(config, person, Choice(Action.SEND_BACK if send_back else Action.DENY, id), as_json, note=note)


@app.command()
def resolve(id: str, outcome: Outcome, person: AsPerson = None, config: Config = None, as_json: AsJson = False) -> None:
    """Say whether a call with an unknown outcome ran.

    Example: seedgate approvals resolve ID not-run
    """
    action = Action.APPROVE if outcome is Outcome.RAN else Action.DENY
    _decide(config, person, Choice(action, id), as_json, resolves=True)


def _decide(
    config: Path | None,
    person: str | None,
    choice: Choice,
    as_json: bool,
    note: str | None = None,
    resolves: bool = False,
) -> None:
    project = load_project(config)
    actor = operator_as(actor_named(project, person))
    with open_store(project, writes=True) as store:
        approval = _find(store, choice.approval)
        if resolves != KINDS[approval.kind].resolved_by_command:
            other = "`approve` or `deny`" if resolves else "`resolve ID ran` or `resolve ID not-run`"
            raise ActionError(f"{approval.id} is of the kind `{approval.kind}`. Use {other}, on an id from `list`.")
        outcome = store.write_now(
            decide, project, actor, choice._replace(approval=approval.id), note and SECRETS.mask(note)
        )
        if isinstance(outcome, Refusal):
            raise ActionError(outcome.why)
        _print(store, project, outcome, as_json)


def _find(store: Store, id: str) -> Approval:
    if approval := store.read_now(lambda tx: tx.get(Approval, id=id.strip().lower())):
        return approval
    raise ActionError(f"There is no request {id}. `seedgate approvals list --all` shows them.")


def _print(store: Store, project: Project, approval: Approval, as_json: bool) -> None:
    card = store.read_now(operators_card, project, approval)
    emit(_summary(project, approval), as_json, f"{plain(card.document())}\nRevision {approval.revision}")


def _summary(project: Project, approval: Approval) -> dict[str, object]:
    fields = ("id", "status", "kind", "seed", "tool", "arguments", "revision", "reviewers", "outcome", "note")
    return {name: getattr(approval, name) for name in fields} | {
        "requester": project.people.key(approval.person),
        "address": approval.request.address,
        "message": approval.request.message,
        "reasons": approval.rationale.reasons,
        "repeats": approval.rationale.repeats,
        "votes": [project.people.key(vote.real_id) for vote in approval.votes],
        "created_at": iso(approval.created_at),
        "expires_at": approval.expires_at and iso(approval.expires_at),
    }
