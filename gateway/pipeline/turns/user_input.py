"""A turn's first items: its message, screened, and whatever came with it."""

from functools import partial

from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import Project
from gateway.core.clock import utc
from gateway.features.discovery.skills import invoked
from gateway.features.usage.metering import metered
from gateway.hitl.approvals import transcript
from gateway.llm.media.attachments import Reader, Received
from gateway.pipeline.turns import endings, system_prompt
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.thread_context import thread_context
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.signed_output import user_input_step
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.turns import Claim

BLOCKED = "I cannot help with that message: a safety check refused it."


async def open_turn(ctx: TurnContext, claim: Claim, screens: TurnGuardrails) -> Turn | None:
    """A turn that resumes is open already. None means that it has ended here, and its sender has been told why."""
    if claim.row.turn.items:
        return claim.row.turn
    runtime, seed = ctx.runtime, ctx.seed
    origin = claim.row.origin
    received = await (await _reader(ctx, claim)).read(origin.attachments) if origin.attachments else Received()
    turn = claim.row.turn.replace(request="\n".join(filter(None, (claim.row.turn.request, *received.transcripts))))
    if received.problems and not (turn.request.strip() or received.files):
        await runtime.store.write(endings.fail, runtime.project, claim, "\n".join(received.problems), "unreadable")
        return None

    def refuse(tx: Tx) -> None:
        _record_transcripts(tx, turn, received)
        endings.fail(tx, runtime.project, claim, BLOCKED, "input blocked", turn, status="blocked")

    asked = user_input_step(turn.request, utc(runtime.clock.now()))
    if (screened := await screens.input(turn, turn.request)).blocked:
        await runtime.store.write(refuse)
        return None
    text = screened.text or "(no text)"
    if ctx.shared:
        text = f"[{system_prompt.speaker(runtime, turn.requester)}] {text}"
    request = Item(message={"role": "user", "content": text}, author=turn.requester, untrusted=origin.untrusted)
    skill = invoked(ctx, seed, origin.skill_command)
    earlier = await thread_context(runtime, claim)
    if earlier.files:
        before = await (await _reader(ctx, claim)).read_earlier(earlier.files)
        received = Received(before.files + received.files, received.transcripts, before.problems + received.problems)
    opened = turn.replace(
        request=screened.text,
        items=(
            *await screens.sanitized(turn, [*earlier.items, *received.items()]),
            *skill,
            request,
        ),
        suspicious=screened.suspicious,
        intent_chain=(asked, *screened.steps),
    )
    if origin.attachments or earlier.files or seed.settings.security.guardrails:
        await runtime.store.write(_keep, runtime.project, claim, opened, received)
    return opened


async def _reader(ctx: TurnContext, claim: Claim) -> Reader:
    runtime, seed = ctx.runtime, ctx.seed
    model = await runtime.models.get(seed.settings.model or runtime.project.settings.model)
    adapter = runtime.adapters.get(claim.conversation.account)
    return Reader(adapter, runtime.secrets, seed.settings.voice, partial(metered, ctx), model.sees_images)


def _keep(tx: Tx, project: Project, claim: Claim, turn: Turn, received: Received) -> None:
    """All in one transaction, so that a turn that resumes after a crash reads and says none of it again."""
    turns.save(tx, claim, turn=turn)
    transcript.catch_up(tx, project, claim.row.conversation, claim.row.person)  # now that it is heard and screened
    _record_transcripts(tx, turn, received)
    if received.problems:
        endings.remark(tx, claim, "\n".join(received.problems))


def _record_transcripts(tx: Tx, turn: Turn, received: Received) -> None:
    person = turn.requester.id
    for text in received.transcripts:
        record(
            tx, "message", turn.seed, person, PersonalText(person, text), turn=turn.id, address=turn.address, voice=True
        )
