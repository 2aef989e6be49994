"""A program's `hitl` as the reviewer. Nothing but its plain yes lets a call run."""

import asyncio
import copy
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gateway.app.sdk.errors import ApprovalTimeout
from gateway.app.sdk.options.settings import Hitl
from gateway.app.sdk.results import ApprovalRequest
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.threads import without_blocking
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import decisions
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.edits import Proposal, context_of
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Approval
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision:
    """A program's answer to an approval request.

    The model sees the `reason` of a denial. `arguments` replace those of the same names, and are guarded again.
    `for_task` is "Allow for this task", for a request that has `task_tools`.
    """

    approved: bool
    reason: str | None = None
    arguments: Mapping[str, Any] | None = None
    for_task: bool = False


Handler = Callable[[ApprovalRequest], bool | Decision | Awaitable[bool | Decision]]

NOBODY = Decision(False, "It needs approval, and there is nobody to ask.")
TOO_LATE = Decision(False, "Nobody decided in time.")
_FAILED = Decision(False, "The approval could not be obtained.")


async def consult(hitl: Hitl | None, request: ApprovalRequest) -> Decision:
    """A plain function runs in a thread, since it may well wait for a person."""
    if not hitl:
        return NOBODY
    own, deadline = copy.deepcopy(request), asyncio.timeout(hitl.timeout_ms / 1000)
    try:
        async with deadline:
            decision = _decision(await without_blocking(partial(hitl.handler, own)))
    except Exception:
        if not deadline.expired():
            log.exception("`hitl` failed, so the call of %s is denied", request.tool)
        decision = _FAILED
    return TOO_LATE if deadline.expired() else decision


def timeout_error(hitl: Hitl | None, request: ApprovalRequest, decision: Decision) -> ApprovalTimeout | None:
    if decision is TOO_LATE and hitl and hitl.on_timeout == "error":
        return ApprovalTimeout(f"Nobody decided on `{request.tool}` in time, so it did not run.")
    return None


def _decision(answer: object) -> Decision:
    if isinstance(answer, Mapping):  # the reference's shape
        changes = answer.get("modifications") or {}
        arguments = answer.get("arguments", changes.get("tool_args", changes or None))
        answer = Decision(answer["approved"], answer.get("reason"), arguments)
    decision = answer if isinstance(answer, Decision) else Decision(answer is True)
    if not isinstance(decision.approved, bool) or not isinstance(decision.arguments, Mapping | None):
        raise TypeError("`approved` takes True or False, and `arguments` a mapping")
    return decision


async def edited(tool: Tool, arguments: Arguments, decision: Decision) -> Arguments:
    return await tool.signature.check({**arguments, **decision.arguments}) if decision.arguments else arguments


def request_of(project: Project, approval: Approval) -> ApprovalRequest:
    return ApprovalRequest(
        id=approval.id,
        tool=approval.tool or "",
        arguments=approval.arguments,
        reasons=approval.rationale.reasons,
        preview=approval.rationale.preview,
        seed=approval.seed,
        requester=project.people.key(approval.person),
        message=approval.request.message,
        revision=approval.revision,
        kind=approval.kind,
        task_tools=approval.rationale.task_tools,
        repeats=approval.rationale.repeats,
    )


async def vote(runtime: Runtime, approval: Approval, voter: Actor, decision: Decision) -> Approval | decisions.Refusal:
    """The same transactions as a card's buttons, on the revision that the voter saw."""
    try:
        edit = await _edit(runtime, approval, decision)
    except BadArguments as error:
        return decisions.Refusal(f"The edited arguments are wrong: {error}")
    project, note = runtime.project, decision.reason and runtime.secrets.mask(str(decision.reason))

    def cast(tx: Tx) -> Approval | decisions.Refusal:
        yes = Action.GRANT_TASK if decision.for_task else Action.APPROVE
        choice = Choice(yes if decision.approved else Action.DENY, approval.id, approval.revision)
        if edit:
            changed = decisions.decide(tx, project, voter, choice._replace(action=Action.EDIT), edit=edit)
            if isinstance(changed, decisions.Refusal):
                return changed
            choice = choice._replace(revision=changed.revision)
        voted = decisions.decide(tx, project, voter, choice, note)
        # An edit stands even where its editor may not approve it.
        return changed if edit and isinstance(voted, decisions.Refusal) else voted

    return await runtime.store.write(cast)


async def _edit(runtime: Runtime, approval: Approval, decision: Decision) -> Proposal | None:
    if not (decision.approved and decision.arguments):
        return None
    if not (tool := runtime.project.code.tools.get(approval.tool or "")):
        raise BadArguments("this tool's arguments cannot be edited")
    arguments = await edited(tool, approval.arguments, decision)
    if arguments == approval.arguments:
        return None
    context, now = context_of(runtime.project, approval), runtime.project.local_time(runtime.clock.now())
    return await Proposal.of(tool, arguments, runtime.secrets, context, now)
