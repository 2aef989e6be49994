"""A reviewer's edit: new arguments, validated and guarded like a new call, or a draft's new text."""

import asyncio
import inspect
import logging
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.threads import in_own_thread
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import records, typed_arguments
from gateway.hitl.approvals.approvers import group
from gateway.hitl.approvals.verdicts import judge, rationale_of
from gateway.security.guard.rules import Tier
from gateway.storage.db.tables import Approval, Kind
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

PREVIEW_TIMEOUT = 2


@dataclass(frozen=True)
class Proposal:
    """A validated call. Making one runs the tool author's code, so it is done outside any transaction."""

    tool: Tool
    arguments: Arguments
    preview: str | None

    @classmethod
    async def of(cls, tool: Tool, arguments: Arguments, secrets: Secrets, now: datetime | None = None) -> "Proposal":
        """`now` is the gateway's local time, for a preview that has a parameter of that name."""
        if not tool.preview:
            return cls(tool, arguments, None)
        try:
            timed = now and "now" in inspect.signature(tool.preview).parameters
            describe = (replace(tool, preview=partial(tool.preview, now=now)) if timed else tool).describe
            async with asyncio.timeout(PREVIEW_TIMEOUT):
                return cls(tool, arguments, secrets.mask(await in_own_thread(lambda: describe(arguments))))
        except Exception:
            log.exception("The preview of %s failed, so its card goes without one", tool.name)
            return cls(tool, arguments, None)


async def propose(project: Project, approval: Approval, text: str, secrets: Secrets, now: float) -> Proposal | str:
    if approval.kind == Kind.POST:
        if text.strip() in ("", approval.arguments["text"]):
            raise BadArguments("write the whole post, as it should be")
        return text.strip()
    if not (tool := project.code.tools.get(approval.tool or "")):
        raise BadArguments("the tool no longer exists")
    arguments = await tool.signature.check(typed_arguments.read(text, approval.arguments))
    if arguments == approval.arguments:
        raise BadArguments("these are the arguments that it has already")
    return await Proposal.of(tool, arguments, secrets, project.local_time(now))


def apply(tx: Tx, project: Project, approval: Approval, editor: Actor, proposal: Proposal) -> str | None:
    """Returns why not, if the guard refuses the new call. An edit never runs a call, however harmless it makes it."""
    tool, arguments = proposal.tool, proposal.arguments
    verdict = judge(tx, project, approval.seed, tool, arguments, approval.request)
    if verdict.tier is Tier.DENY:
        return " ".join(verdict.reasons)
    rationale = rationale_of(verdict, tool, proposal.preview)
    reviewers = verdict.reviewers if verdict.tier is Tier.APPROVE else approval.reviewers
    handover: dict[str, object] = {}
    if reviewers != approval.reviewers:  # another group gets its own time to answer
        times = records.deadlines(tx.now, approval.kind, group(tx, project, reviewers))
        handover = {"reviewers": reviewers, "escalated_to": None, **times}
    subject = records.subject_of(approval.seed, approval.request, tool.name, arguments, reviewers, rationale)
    _revise(tx, project, approval, editor, subject=subject, arguments=arguments, rationale=rationale, **handover)
    return None


def reword(tx: Tx, project: Project, draft: Approval, editor: Actor, text: str) -> Approval:
    """The new text is screened when it has been approved, just before it would be posted."""
    return _revise(tx, project, draft, editor, arguments=draft.arguments | {"text": text})


def _revise(tx: Tx, project: Project, approval: Approval, editor: Actor, **changes: object) -> Approval:
    voided = {"revision": approval.revision + 1, "votes": (), "requesters": (*approval.requesters, editor)}
    edited = records.change(tx, project, approval, editor=editor, **voided, **changes)
    records.note(tx, "approval.edited", edited, editor, records.arguments_of(edited))
    return edited
