"""The transactions of a tool call. "Started" is committed first, so a crash cannot hide that a tool may have run."""

import json
import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from channels import content
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.config.project import Project
from gateway.core.addresses import KEY, Address
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import CANCELLED, Result, SignInNeeded, outcome_unknown, refused, with_edit
from gateway.core.tool.signature import Arguments
from gateway.features.mcp import accounts, sign_ins
from gateway.hitl.approvals import overruns, records, task_grants, transcript
from gateway.hitl.approvals.edits import Proposal
from gateway.hitl.approvals.kinds import KINDS
from gateway.hitl.approvals.kinds.personal import Confirmation
from gateway.hitl.approvals.recheck import Cleared, recheck, same_tool
from gateway.hitl.approvals.strangers import request_refusal
from gateway.hitl.approvals.verdicts import count_use, judge, judge_with_facts, rationale_of
from gateway.pipeline.turns import provenance
from gateway.runtime.outbox.files import notice, topic_of_files
from gateway.runtime.outbox.messages import post
from gateway.security.guard.decision import Verdict
from gateway.security.guard.rules import Tier
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import CallRequest, ProactiveRun
from gateway.storage.db.tables import Approval, CallRow, Conversation, Kind, Status
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import recap, turns
from gateway.storage.queue.turns import Claim

OVERTAKEN = Result(
    "Not run: the person wrote again before this call started. Read their message, and call again if it still fits.",
    "failed",
)


@dataclass(frozen=True)
class Allowed:
    """A call that may start. Run exactly this."""

    tool: Tool
    arguments: Arguments
    approvers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Calls:
    """The calls of one claimed turn, as that turn now stands. `untrusted` is for what a composite call has read.

    With `before_results`, a call is guarded as of its step's start.
    """

    project: Project
    claim: Claim
    turn: Turn
    untrusted: bool = False
    given_address: str | None = None
    before_results: bool = False
    rooms: Mapping[str, str] = field(default_factory=dict)

    def admit(
        self, tx: Tx, call: Call, proposal: Proposal | str, voters: Mapping[str, Actor]
    ) -> Allowed | Result | Deferred | None:
        """What to do about a call, wherever an earlier attempt left it. None means that the turn has to halt.

        `proposal` is a text if the call is not valid. `voters` is those who voted by a role, with today's roles.
        """
        turns.save(tx, self.claim, turn=self.turn)
        row = tx.get(CallRow, id=call.id)
        if turns.must_halt(tx, self.claim):
            return None
        if row is None:
            if self._is_overtaken(tx):
                return self._skip(tx, call)
            return self._first_sight(tx, call, proposal, voters)
        if row.result:
            return row.result
        tool = proposal.tool if isinstance(proposal, Proposal) else self.project.code.tools.get(row.tool)
        if row.started_at:
            return self._after_cut_off(tx, row, same_tool(tool, row.rationale))
        if not KINDS[(request := tx.one(Approval, id=row.approval)).kind].for_requester:
            return self._after_waiting(tx, row, request, tool, voters)
        if self._is_outdated(tx, row, request):
            return self._settle(tx, row, self._skip(tx, call))
        return self._after_requester(tx, row, request) or self.admit(tx, call, proposal, voters)

    def finish(self, tx: Tx, call: Call, result: Result, running_in: str | None = None) -> Result:
        """`running_in` is this process, if the call has timed out and could not be stopped."""
        turns.save(tx, self.claim, interruptions=0)
        row = tx.one(CallRow, id=call.id)
        return row.result or (
            self._overran(tx, row, result, running_in) if running_in else self._ended(tx, row, result)
        )

    def postpone(self, tx: Tx, call: Call, service: str, needed: SignInNeeded) -> Result | Deferred:
        """Its service has turned it away, so it counts as not started. An approval holds until after the sign-in."""
        turns.save(tx, self.claim, interruptions=0)
        if (row := tx.one(CallRow, id=call.id)).result or not row.started_at:
            return row.result or Deferred(approval=row.approval or "")
        if isinstance(request := self._ask_to_sign_in(tx, row.tool, service, needed.challenge), str):
            return self._ended(tx, row, Result(request, "failed"))
        self._record(tx, "call.ended", row.id, needed.text, tool=row.tool, ending=needed.ending)
        if row.approval:
            records.change(tx, self.project, tx.one(Approval, id=row.approval), outcome=None)
        rationale = row.rationale.model_copy(update={"approved_in": row.approval})
        tx.update(CallRow, {"id": row.id}, started_at=None, approval=request.id, rationale=rationale)
        return Deferred(approval=request.id)

    def abandon(self, tx: Tx, call: Call) -> Result:
        """The result of a call whose turn will not go on."""
        row = tx.get(CallRow, id=call.id)
        if row is None or row.result:
            return (row and row.result) or CANCELLED
        return self._abandon(tx, row)

    def _abandon(self, tx: Tx, row: CallRow) -> Result:
        if row.started_at and row.rationale.composite:
            return self._abandon_steps(tx, row, "the turn was stopped")
        if row.started_at:
            return self._ended(tx, row, outcome_unknown("the tool was cut off"))
        self._cancel_requests(tx, row)
        return self._settle(tx, row, CANCELLED)

    def _cancel_requests(self, tx: Tx, row: CallRow) -> None:
        for id in filter(None, (row.approval, row.rationale.approved_in)):
            request = tx.one(Approval, id=id)
            wanted_by_others = any(other.id != row.id for other in tx.find(CallRow, approval=id, result=None))
            if KINDS[request.kind].is_open(request) and not (request.outcome or wanted_by_others):
                records.close(tx, self.project, request, Status.CANCELLED)

    def _abandon_steps(self, tx: Tx, row: CallRow, cause: str) -> Result:
        for step in tx.find(CallRow, "-id", turn=row.turn, result=None):  # the innermost first
            if step.id.startswith(f"{row.id}/"):
                self._abandon(tx, step)
        return self._ended(tx, row, Result(f"Cancelled: {cause}. Its earlier steps may have run.", "failed"))

    @property
    def _request(self) -> CallRequest:
        turn, origin = self.turn, self.claim.row.origin
        return CallRequest(
            requester=turn.requester,
            address=turn.address,
            message=turn.request,
            link=self.claim.row.origin.link,
            speakers=turn.speakers,
            untrusted=(turn.before_results() if self.before_results else turn).untrusted or self.untrusted,
            suspicious=turn.suspicious,
            given_address=self.given_address,
            turn=turn.id,
            own_words=_is_operators_prompt(turn, origin.run) if origin.run else not origin.untrusted,
            in_person=not origin.run or origin.run.owner is not None,
        )

    @property
    def _is_steered(self) -> bool:
        seed = self.project.seeds.get(self.turn.seed)
        return bool(seed and seed.settings.steering)

    def _is_overtaken(self, tx: Tx) -> bool:
        return self._is_steered and bool(turns.next_to_join(tx, self.claim))

    def _is_outdated(self, tx: Tx, row: CallRow, request: Approval) -> bool:
        """Signing in shows no call, so it is no consent to one that they may have corrected meanwhile."""
        signed_in = request.kind == Kind.SIGN_IN and request.status == Status.APPROVED and bool(request.votes)
        if not (signed_in and self._is_steered) or row.rationale.approved_in:
            return False
        return transcript.has_written_since(tx, self.claim.row)

    def _skip(self, tx: Tx, call: Call) -> Result:
        self._record(tx, "call.skipped", call.id, f"{call.tool} {call.arguments[:2000]}")
        return OVERTAKEN

    def _first_sight(
        self, tx: Tx, call: Call, proposal: Proposal | str, voters: Mapping[str, Actor]
    ) -> Allowed | Result | Deferred:
        if isinstance(proposal, str):
            self._record(tx, "call.invalid", call.id, f"{call.tool} {call.arguments[:2000]}")
            return Result(proposal, "failed")
        tool, arguments = proposal.tool, proposal.arguments
        granted = task_grants.in_force(tx, self.project, self.turn.id, voters)
        verdict, facts = judge_with_facts(tx, self.project, self.turn.seed, tool, arguments, self._request, granted)
        row = CallRow.model_construct(
            id=call.id,
            turn=self.turn.id,
            person=self.turn.requester.id,
            tool=tool.name,
            arguments=arguments,
            tier=verdict.tier.value,
            reviewers=verdict.reviewers,
            rationale=rationale_of(verdict, tool, proposal.preview),
        )
        if verdict.tier is not Tier.DENY and (first := self._ask_requester(tx, row, tool, alone=not facts.speakers)):
            if isinstance(first, str):
                self._record(tx, "call.refused", call.id, first, tool=tool.name)
                return Result(first, "failed")
            tx.insert(CallRow, **dict(row) | {"approval": first.id})
            return Deferred(approval=first.id)
        kept = facts.model_dump(mode="json", exclude_defaults=True)
        ruling = {"tool": tool.name, "tier": verdict.tier.written, "reasons": list(verdict.reasons), "facts": kept}
        ruling |= {"grant": verdict.covered_by} if verdict.covered_by else {}
        self._record(tx, "verdict", call.id, json.dumps(arguments, ensure_ascii=False), **ruling)
        if verdict.tier is Tier.DENY:
            return refused(verdict.reasons)
        if refusal := overruns.refusal(tx, tool, arguments):
            self._record(tx, "call.refused", call.id, refusal.text, tool=tool.name)
            return refusal
        tx.insert(CallRow, **dict(row))
        if verdict.tier is Tier.APPROVE:
            return self._ask(tx, row)
        return self._start(tx, call.id, Allowed(tool, arguments), verdict)

    def _ask_requester(self, tx: Tx, row: CallRow, tool: Tool, alone: bool) -> Approval | str | None:
        """What a call with their own account waits for first: a sign-in, then their word. A text is a refusal."""
        if not (service := tool.personal):
            return None
        is_served = service in self.project.personal_servers  # in a scenario it is not
        if is_served and not accounts.is_connected(tx, self.project, service, self.turn.requester):
            return self._ask_to_sign_in(tx, row.tool, service, {})
        subject = f"confirm {row.id} {self._subject(row)}"
        if alone or tool.confined or tx.get(Approval, subject=subject, status=Status.APPROVED):
            return None
        why = row.rationale.because(Confirmation.reason)
        return self._over_limit(tx) or self._open(tx, Kind.CONFIRMATION, subject, row, rationale=why)

    def _ask_to_sign_in(self, tx: Tx, tool: str, service: str, challenge: Mapping[str, str]) -> Approval | str:
        return self._over_limit(tx) or sign_ins.ask(
            tx, self.project, self.turn.seed, self._request, tool, service, challenge
        )

    def _after_requester(self, tx: Tx, row: CallRow, request: Approval) -> Deferred | Result | None:
        """None means that they have done their part. The call is then guarded anew, or goes back to its approval."""
        if request.status == Status.PENDING:
            return Deferred(approval=request.id)
        if request.status != Status.APPROVED:
            self._cancel_requests(tx, row)
            missing = "sign in" if request.kind == Kind.SIGN_IN else "confirm this call"
            text = recap.sentences(f"The requester did not {missing}, so it did not run.", request.note or "")
            return self._settle(tx, row, Result(text, "failed"))
        if approval := row.rationale.approved_in:
            rationale = row.rationale.model_copy(update={"approved_in": None})
            tx.update(CallRow, {"id": row.id}, approval=approval, rationale=rationale)
        else:
            tx.delete(CallRow, id=row.id)
        return None

    def _subject(self, row: CallRow) -> str:
        return records.subject_of(self.turn.seed, self._request, row.tool, row.arguments, row.reviewers, row.rationale)

    def _ask(self, tx: Tx, row: CallRow) -> Deferred | Result:
        subject = self._subject(row)
        # One that is approved but has not run yet is joined too, or the same call would be asked for twice.
        if approval := tx.get(Approval, subject=subject, status=(Status.PENDING, Status.APPROVED), outcome=None):
            if self.turn.requester.id != approval.person:  # their own vote may no longer count
                records.change(tx, self.project, approval, requesters=(*approval.requesters, self.turn.requester))
            records.note(tx, "approval.joined", approval, self.turn.requester, call=row.id)
        elif refusal := self._over_limit(tx):
            self._record(tx, "call.refused", row.id, refusal, tool=row.tool, why="too many open requests")
            return self._settle(tx, row, Result(refusal, "failed"))
        else:
            approval = self._open(tx, Kind.CALL, subject, row)
        tx.update(CallRow, {"id": row.id}, approval=approval.id)
        return Deferred(approval=approval.id)

    def _over_limit(self, tx: Tx) -> str | None:
        turn, address = self.turn, Address.parse(self.turn.address)
        place = place_of(address) if self.claim.row.origin.run else self.claim.conversation.place
        return request_refusal(tx, self.project, turn.seed, address.account, place, turn.requester)

    def _after_waiting(
        self, tx: Tx, row: CallRow, approval: Approval, tool: Tool | None, voters: Mapping[str, Actor]
    ) -> Allowed | Result | Deferred:
        if approval.status == Status.PENDING:
            return Deferred(approval=approval.id)
        if approval.status != Status.APPROVED:
            return self._settle(tx, row, Result(_not_run(approval), "failed"))
        if approval.outcome:  # a turn that shares the card has run it
            shared = next((each.result for each in tx.find(CallRow, approval=approval.id) if each.started_at), None)
            return self._settle(tx, row, shared or outcome_unknown("the tool was cut off"))
        if tool and overruns.refusal(tx, tool, approval.arguments):
            cancelled = records.close(tx, self.project, approval, Status.CANCELLED, note=overruns.IN_THE_WAY)
            return self._after_waiting(tx, row, cancelled, tool, voters)
        match recheck(tx, self.project, approval, tool, voters):
            case Cleared(cleared, verdict, approvers):
                return self._start(tx, row.id, Allowed(cleared, approval.arguments, approvers), verdict)
            case reopened_or_cancelled:
                return self._after_waiting(tx, row, reopened_or_cancelled, tool, voters)

    def _after_cut_off(self, tx: Tx, row: CallRow, tool: Tool | None) -> Allowed | Result:
        if row.rationale.composite:  # its steps have rows of their own, so running it again repeats none
            if tool and judge(tx, self.project, self.turn.seed, tool, row.arguments, self._request).tier < Tier.DENY:
                return Allowed(tool, row.arguments)
            return self._abandon_steps(tx, row, "the tool has changed, or is no longer allowed")
        if not (tool and tool.repeatable) or overruns.refusal(tx, tool, row.arguments):
            return self._ended(tx, row, outcome_unknown("the gateway stopped while the tool was running"))
        verdict = judge(tx, self.project, self.turn.seed, tool, row.arguments, self._request)
        if verdict.tier is Tier.DENY:
            return self._ended(tx, row, outcome_unknown("the tool was cut off, and is no longer allowed"))
        votes = tx.one(Approval, id=row.approval).votes if row.approval else ()
        again = Allowed(tool, row.arguments, tuple(self.project.people.key(vote.real_id) for vote in votes))
        return self._start(tx, row.id, again, replace(verdict, counted=()))

    def _start(self, tx: Tx, id: str, go: Allowed, verdict: Verdict) -> Allowed:
        tx.update(CallRow, {"id": id}, started_at=tx.now, arguments=go.arguments)
        count_use(tx, self.turn.seed, self.turn.requester.id, verdict)
        row = tx.one(CallRow, id=id)
        details = {"tool": go.tool.name, "approval": row.approval, "approvers": list(go.approvers)}
        details |= {"grant": row.rationale.covered_by} if row.rationale.covered_by else {}
        self._record(tx, "call.started", id, json.dumps(go.arguments, ensure_ascii=False), **details)
        return go

    def _ended(self, tx: Tx, row: CallRow, result: Result) -> Result:
        """A call that was started has come to an end, and everyone who should know is told."""
        self._record(tx, "call.ended", row.id, result.text[:2000], tool=row.tool, ending=result.ending)
        if row.approval:
            approval = records.change(tx, self.project, tx.one(Approval, id=row.approval), **records.ending_of(result))
            if approval.editor:
                result = with_edit(result, row.arguments)
        if result.ending == "unknown":
            self._open(tx, Kind.OUTCOME, row.id, row, rationale=row.rationale.because(overruns.CUT_OFF))
        elif row.tier == Tier.REVIEW and not row.rationale.covered_by:
            self._open(tx, Kind.REVIEW, row.id, row, **records.ending_of(result))
        post_files(tx, self.claim.conversation, row, result)
        if result.files and self.claim.conversation.account == KEY:
            result = replace(result, text=f"{result.text}\nHTTP carries only text, so the caller does not have it.")
        return self._settle(tx, row, replace(result, files=(), notices=()))

    def _overran(self, tx: Tx, row: CallRow, result: Result, process: str) -> Result:
        """Its turn goes on without it. `running/overruns.py` records its end."""
        self._record(tx, "call.overran", row.id, result.text, tool=row.tool)
        if row.approval:
            approval = records.change(tx, self.project, tx.one(Approval, id=row.approval), outcome=OVERRUNNING)
            if approval.editor:
                result = with_edit(result, row.arguments)
        rationale = row.rationale.because(overruns.TIMED_OUT, running_in=process)
        self._open(tx, Kind.OUTCOME, row.id, row, rationale=rationale, outcome=OVERRUNNING)
        return self._settle(tx, row, result)

    def _settle(self, tx: Tx, row: CallRow, result: Result) -> Result:
        tx.update(CallRow, {"id": row.id}, result=result)
        return result

    def _open(self, tx: Tx, kind: Kind, subject: str, row: CallRow, **more: object) -> Approval:
        about = {"tool": row.tool, "arguments": row.arguments, "rationale": row.rationale} | more
        request = self._for_card(tx, row)
        return records.open_approval(tx, self.project, kind, subject, self.turn.seed, request, row.reviewers, about)

    def _for_card(self, tx: Tx, row: CallRow) -> CallRequest:
        """The request, with what only reviewers need."""
        request = self._request.model_copy(update={"rooms": dict(self.rooms)})
        request = transcript.with_messages(tx, self.project, request, self.claim.row)
        nested = (call for call in tx.find(CallRow, turn=self.turn.id) if "/" in call.id and call.id != row.id)
        instructions = seed.settings.instructions if (seed := self.project.seeds.get(self.turn.seed)) else ""
        bound = seed.settings.bind.get(row.tool, {}) if seed else {}
        models_own = {name: value for name, value in row.arguments.items() if name not in bound}
        return provenance.traced(request, models_own, self.claim.history, self.turn, nested, instructions)

    def _record(self, tx: Tx, action: str, call: str, text: str, **details: object) -> None:
        person = self.turn.requester.id
        record(tx, action, self.turn.seed, person, PersonalText(person, text), call=call, **details)


def _is_operators_prompt(turn: Turn, run: ProactiveRun) -> bool:
    """A model wrote the prompt of a task that was set in chat, and an outsider the lead for a post."""
    prompt = {"role": "user", "content": turn.request}
    return not run.owner and any(item.message == prompt and not item.untrusted for item in turn.items)


def post_files(tx: Tx, talk: Conversation, row: CallRow, result: Result) -> None:
    for file in result.files:
        mime = file.mime or mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        attachment = content.File(name=file.name, data=file.data, mime=mime)
        post(tx, talk.account, talk.place, attachment, topic=topic_of_files(row.id), seed=talk.seed, person=row.person)
    for text in result.notices:
        post(tx, talk.account, talk.place, notice(text), seed=talk.seed, person=row.person)


def _not_run(approval: Approval) -> str:
    note = f" Note: {approval.note}" if approval.note else ""
    what = {Status.DENIED: "The reviewers denied this call", Status.EXPIRED: "The request expired with no decision"}
    return f"{what.get(Status(approval.status), 'The request was cancelled')}, so it did not run.{note}"
