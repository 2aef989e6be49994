"""Makes a scenario from a real turn: the model's replies become its script, and what happened its expectations."""

import contextlib
from collections.abc import Iterator
from typing import Any

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Turn
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.errors import ActionError
from gateway.core.names import could_be_remote
from gateway.core.people import OPERATOR, Actor
from gateway.core.tool.execution import without_edit
from gateway.core.tool.signature import BadArguments
from gateway.core.yaml_text import dump_yaml
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.security.guard.validation import parse_arguments
from gateway.storage.db.tables import Approval, CallRow, Status, TurnRow
from gateway.storage.db.transaction import Tx

QUOTED = 60  # characters of the reply
Document = dict[str, Any]


def scenario_of(tx: Tx, project: Project, id: str) -> str:
    """As YAML. It ends where the turn waited for a decision that never came."""
    if not (row := tx.get(TurnRow, id=id)):
        raise ActionError(f"There is no turn {id}. `seedgate audit list --action message` shows the turns' ids.")
    if row.origin.run or not row.turn.messages("assistant"):
        cause = "No message began it" if row.origin.run else "The model has not replied in it"
        raise ActionError(f"The turn {id} cannot become a scenario. {cause}.")
    turn = row.turn
    script: list[Any] = []
    results: dict[str, str | None] = {}
    first: Document = {"say": turn.request or "(no text)", **({"untrusted": True} if _began_untrusted(turn) else {})}
    steps: list[Document] = [first | {"model": script, "expect": {}}]
    waits = False
    for call in _calls(project, turn):
        stored, expect = tx.get(CallRow, id=call.id), steps[-1]["expect"]
        arguments = stored.arguments if stored else parse_arguments(call.arguments)
        script.append({"call": call.tool, **({"with": arguments} if arguments else {})})
        if stored and stored.approval and (approval := tx.get(Approval, id=stored.approval)):
            quorum = ApproverSet.of(tx, project, approval).quorum
            expect["waits"] = {"tool": call.tool, **({"with": arguments} if arguments else {}), "quorum": quorum}
            if waits := approval.status not in (Status.APPROVED, Status.DENIED):
                break
            steps.append(_decision(project, approval) | {"expect": (expect := {})})
        if stored and stored.started_at:
            expect.setdefault("ran", []).append(call.tool)
            result = without_edit(stored.result.text) if stored.result else None
            if results.setdefault(call.tool, result) != result:
                script[-1]["returns"] = result
        else:
            expect.setdefault("not_ran", []).append({"tool": call.tool, "with": arguments} if stored else call.tool)
    answer = "" if waits else without_reasoning(turn.answer or "").strip()
    script.append(answer or "Done.")
    if answer and row.outcome and row.outcome.status == "answered":
        steps[-1]["expect"]["reply"] = {"contains": answer.splitlines()[0][:QUOTED].strip()}
    scenario: Document = {"seed": turn.seed, "as": _requester(project, turn.requester)}
    scenario |= {"in": _place(project, turn.address), "tools": results, "steps": [_tidied(step) for step in steps]}
    return dump_yaml({key: value for key, value in scenario.items() if value})


def _began_untrusted(turn: Turn) -> bool:
    """The first reply is marked if anything in its prompt was, an earlier turn included."""
    return next(item.untrusted for item in turn.items if item.message["role"] == "assistant")


def _calls(project: Project, turn: Turn) -> Iterator[Call]:
    """Without those that no script can hold: calls of tools that the project lacks, or with no JSON."""
    made = (call for message in turn.messages("assistant") for call in message.get("tool_calls") or ())
    for number, call in enumerate(made):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if name in project.code.tools or any(could_be_remote(name, server) for server in project.names.servers):
            with contextlib.suppress(BadArguments):
                parse_arguments(arguments)
                yield Call(f"{turn.id}-{number}", call["id"], name, arguments)


def _decision(project: Project, approval: Approval) -> Document:
    if approval.status == Status.DENIED:
        return {"deny": [_voter(project, approval, approval.closed_by or OPERATOR)]}
    grant = {"grant": "task"} if approval.rationale.task_granted else {}
    return {"approve": [_voter(project, approval, vote) for vote in approval.votes], **grant}


def _voter(project: Project, approval: Approval, voter: Actor) -> str:
    """An approver by a role alone is written as that role. No time passes in a scenario, so nothing escalates."""
    if not (group := project.settings.reviewers.get(approval.reviewers)) or voter.real_id == OPERATOR.id:
        return OPERATOR.name
    key, roles = project.people.key(voter.id), sorted(voter.roles.intersection(group.people))
    if project.people.is_among(voter.model_copy(update={"roles": frozenset()}), group.people):
        return key
    return roles[0] if roles else OPERATOR.name if approval.escalated_to else key


def _requester(project: Project, requester: Actor) -> str | list[str] | None:
    with contextlib.suppress(ValueError):  # their account may be gone
        person, *roles = map(project.names.person, (project.people.key(requester.id), *sorted(requester.roles)))
        return [person, *roles] if roles else person
    return None


def _place(project: Project, address: str) -> str | None:
    with contextlib.suppress(ValueError):  # as for a program's conversation
        place = project.names.address(address)
        return None if place.account == CONSOLE else str(place)
    return None


def _tidied(step: Document) -> Document:
    """A tool that was refused once and ran another time cannot be under `not_ran` by its name alone."""
    ran = step["expect"].get("ran", [])
    expect = step["expect"] | {"not_ran": [call for call in step["expect"].get("not_ran", []) if call not in ran]}
    expect = {key: value for key, value in expect.items() if value}
    return {key: value for key, value in (step | {"expect": expect}).items() if value}
