"""The transactions that put a turn down: it waits, it is answered, or it goes no further."""

from channels.content import Content, Reply
from channels.markdown.literal import escape
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import PROGRAM
from gateway.core.notices import STANDARD, Wording
from gateway.features.proactive.runs import drafts
from gateway.features.proactive.runs.trigger import Ending
from gateway.hitl.alerts import alert
from gateway.hitl.approvals import questions, records, task_grants
from gateway.hitl.approvals.kinds import KINDS
from gateway.llm.media.images import has_images, without_images
from gateway.pipeline.turns import live_message
from gateway.pipeline.turns.calls import Calls
from gateway.pipeline.turns.triggers import TRIGGERS
from gateway.runtime.outbox import messages
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import Outcome, OutcomeStatus, ProactiveRun
from gateway.storage.db.tables import Approval, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses, recap, turns
from gateway.storage.queue.turns import Claim

TURNS_WITH_IMAGES = 3


def wording_of(project: Project, claim: Claim) -> Wording:
    """A run's notices go to operators."""
    talk = claim.conversation
    return STANDARD if claim.row.origin.run else wording_at(project, talk.account, talk.place, talk.seed)


def show(tx: Tx, claim: Claim, reply: Reply) -> None:
    """A turn has one reply in the chat. A draft, if there was one, becomes the answer. A run has none."""
    if claim.row.origin.run:
        return
    reply = reply.model_copy(update={"asked": claim.row.origin.asked})
    if not messages.revise(tx, claim.reply_topic, reply):
        add(tx, claim, reply, claim.reply_topic)


def add(tx: Tx, claim: Claim, content: Content, topic: str | None = None) -> None:
    talk, row = claim.conversation, claim.row
    about = {"topic": topic, "seed": talk.seed, "person": row.person}
    messages.post(tx, talk.account, talk.place, content, **about, asked_at=row.created_at)


def remark(tx: Tx, claim: Claim, notice: str) -> None:
    """Plain text in a message of its own, beside the answer."""
    add(tx, claim, Reply(markdown=escape(notice), links=frozenset(), asked=claim.row.origin.asked))


def draft(tx: Tx, claim: Claim, reply: Reply) -> None:
    turns.save(tx, claim)
    show(tx, claim, reply)


def progress(tx: Tx, project: Project, claim: Claim) -> None:
    turns.save(tx, claim)
    live_message.show(tx, project, claim)


def wait(tx: Tx, project: Project, claim: Claim, turn: Turn, approval_id: str) -> None:
    turns.save(tx, claim, turn=turn, status=TurnStatus.WAITING, owner=None, waits_on=approval_id, interruptions=0)
    approval = records.warn_of_repeats(tx, project, tx.one(Approval, id=approval_id))  # the turn may have joined it
    row = tx.one(TurnRow, id=turn.id)
    task_grants.end_if_overtaken(tx, project, row)
    if approval.status != Status.PENDING or row.stopping:  # it happened before the turn was put down
        turns.requeue(tx, row)
    if KINDS[approval.kind].for_requester:  # which speaks for itself
        live_message.update(tx, project, turn.id)
    else:
        live_message.show(tx, project, claim)
    messages.revise(tx, claim.reply_topic, messages.WITHDRAWN)  # a draft that will not become the answer


def answer(tx: Tx, project: Project, claim: Claim, turn: Turn, reply: Reply, signed: SignedAgentOutput) -> None:
    _end(tx, project, claim, turn, Outcome(status="answered", signed=signed))
    show(tx, claim, reply)
    person = turn.requester.id
    record(
        tx,
        "answer",
        turn.seed,
        None,
        PersonalText(person, signed.model_dump_json()),
        turn=turn.id,
        address=turn.address,
    )


def fail(
    tx: Tx,
    project: Project,
    claim: Claim,
    notice: str,
    why: str,
    turn: Turn | None = None,
    advice: str = "",
    status: OutcomeStatus = "failed",
) -> None:
    """End a turn with a notice in place of an answer. Without `turn`, it ends where it was last saved.

    The notice goes on to say what has run. `advice` to ask again is given only if nothing has.
    """
    turn = without_images(_with_calls_closed(tx, project, claim, turn))  # one of them may be what the model refused
    notice = recap.sentences(notice, _recap(tx, claim, wording_of(project, claim)) or advice)
    if run := claim.row.origin.run:
        alert(tx, project, f"The {run.kind} {run.name} of {turn.seed} failed, and posted nothing: {notice}", turn.seed)
        drafts.withhold(tx, project, turn.id, notice)
        end_run(tx, project, claim, run, turn, "refused" if status == "over budget" else "failed", why)
        return
    _end(tx, project, claim, turn.say(notice) if turn.items else turn, Outcome(status=status, notice=notice, cause=why))
    show(tx, claim, Reply(markdown=escape(notice), links=frozenset()))
    if status == "step limit":
        live_message.show(tx, project, claim)
    record(tx, "turn.failed", turn.seed, None, turn=turn.id, why=why)


def hand_over(tx: Tx, project: Project, claim: Claim, turn: Turn) -> None:
    """End one of the seed's own turns, since its conversation is with the staff."""
    notice = wording_of(project, claim).say("handed_over")
    _end(tx, project, claim, turn.say(notice), Outcome(status="ended", notice=notice, cause="handed over"))
    show(tx, claim, Reply(markdown=escape(notice)))


def end_relayed(tx: Tx, project: Project, claim: Claim, turn: Turn) -> None:
    _end(tx, project, claim, turn, Outcome(status="ended", cause="relayed"))


def end_run(
    tx: Tx, project: Project, claim: Claim, run: ProactiveRun, turn: Turn, ending: Ending, why: str | None
) -> None:
    status: OutcomeStatus = "over budget" if ending == "refused" else "failed" if ending == "failed" else "ended"
    _end(tx, project, claim, turn, Outcome(status=status, cause=why or ending))
    record(tx, "run.ended", turn.seed, None, turn=turn.id, kind=run.kind, name=run.name, ending=ending, why=why)
    TRIGGERS[run.kind].ended(tx, project, run, turn, ending)


def set_aside(tx: Tx, project: Project, claim: Claim, cause: str) -> None:
    if claim.row.origin.run:
        fail(tx, project, claim, cause, "set aside")
        return
    fail(tx, project, claim, wording_of(project, claim).say("gave_up"), "set aside")
    turn = claim.row.turn
    what = f"The turn {turn.id} of {turn.seed} in {turn.address} was set aside: {cause}"
    alert(tx, project, f"{what}\n{_recap(tx, claim, STANDARD)}".strip(), turn.seed)


def interrupt(tx: Tx, project: Project, claim: Claim, turn: Turn | None = None, kept: Reply | None = None) -> None:
    """End a turn that was stopped, or hand back one whose process is shutting down or whose seed is paused.

    `turn` is as its runner last saw it, since the row has no items until the first call. `kept` is the text that the
    model was adding to it.
    """
    if not turns.is_stopping(tx, claim):
        turns.release(tx, claim)
        return
    saved = tx.one(TurnRow, id=claim.row.id).turn
    turn = _with_calls_closed(tx, project, claim, turn if kept or not saved.items else saved)
    wording = wording_of(project, claim)
    stopped, happened = wording.say("stopped"), _recap(tx, claim, wording)
    notice = recap.sentences("Stopped, as you asked.", happened)  # for the model and for programs
    said = f"{kept.markdown}…\n\n[{notice}]" if kept else notice
    _end(
        tx,
        project,
        claim,
        turn.say(said) if turn.items else turn,
        Outcome(status="stopped", notice=notice, cause="stopped"),
    )
    if kept:  # the mark is no part of the Markdown, which may end inside a block of code
        show(tx, claim, kept.model_copy(update={"activity": recap.sentences(stopped, happened)}))
    elif happened:
        show(tx, claim, Reply(markdown=escape(f"{stopped} {happened}"), links=frozenset()))
    else:
        messages.revise(tx, claim.reply_topic, Reply(markdown=escape(stopped), asked=claim.row.origin.asked))
    person = turn.requester.id
    record(tx, "turn.stopped", turn.seed, person, PersonalText(person, kept.markdown) if kept else None, turn=turn.id)


def hold(tx: Tx, project: Project, claim: Claim) -> None:
    """Put a turn by until its seed is resumed. Each person hears of that once in a conversation."""
    row, talk = claim.row, claim.conversation
    if not pauses.is_paused(tx, talk.seed):
        turns.release(tx, claim)
        return
    told = tx.get(TurnRow, status=TurnStatus.HELD, conversation=talk.id, person=row.person)
    turns.hold(tx, claim)
    if not (told or row.origin.run or talk.account == PROGRAM):
        remark(tx, claim, wording_of(project, claim).say("paused"))


def _with_calls_closed(tx: Tx, project: Project, claim: Claim, turn: Turn | None) -> Turn:
    turns.save(tx, claim)
    turn = turn or tx.one(TurnRow, id=claim.row.id).turn
    while call := turn.next_call:
        turn = turn.add_result(call, Calls(project, claim, turn).abandon(tx, call))
    return turn


def _recap(tx: Tx, claim: Claim, wording: Wording) -> str:
    calls = recap.calls_of(tx, claim.row.id)
    return recap.sentences(recap.what_ran(tx, calls, wording), recap.what_was_cancelled(tx, calls, wording))


def _end(tx: Tx, project: Project, claim: Claim, turn: Turn, outcome: Outcome) -> None:
    # Later turns read this row many times over, so it keeps only what they need.
    turn = turn.replace(speakers=frozenset(), intent_chain=())
    turns.save(tx, claim, turn=turn, outcome=outcome, status=TurnStatus.ENDED, owner=None)
    if turn.messages("tool"):
        task_grants.review(tx, project, turn.id)
        questions.cancel(tx, project, claim.row)
        live_message.update(tx, project, turn.id)
    if any(map(has_images, claim.history)):
        _drop_old_images(tx, claim.row.conversation)


def _drop_old_images(tx: Tx, conversation: str) -> None:
    """People ask about an image for a few turns. After that, its bytes only slow each turn down."""
    ended = tx.find(TurnRow, "-position", turns.REMEMBERED_TURNS, status=TurnStatus.ENDED, conversation=conversation)
    for row in ended[TURNS_WITH_IMAGES:]:
        if has_images(row.turn.items):
            tx.update(TurnRow, {"id": row.id}, turn=without_images(row.turn))
