"""A turn's first items: its message, screened, and whatever came with it."""

from functools import partial
from typing import NamedTuple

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
from gateway.storage.db.documents import OutcomeStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.turns import Claim


class Refusal(NamedTuple):
    """Why a message goes no further: a `notice` for its sender, and the rest for the record."""

    notice: str
    why: str
    status: OutcomeStatus


class Reading(NamedTuple):
    """A message, read and screened. `turn` has its items, unless there is a `refusal`."""

    turn: Turn
    received: Received
    refusal: Refusal | None = None
    read_files: bool = False


async def open_turn(ctx: TurnContext, claim: Claim, screens: TurnGuardrails) -> Turn | None:
    """A turn that resumes is open already. None means that it has ended here, and its sender has been told why."""
    if claim.row.turn.items:
        return claim.row.turn
    reading = await read_message(ctx, claim, screens)
    if reading.refusal:
        await ctx.store.write(_refuse, ctx.project, claim, reading, reading.refusal)
        return None
    if reading.read_files or ctx.seed.settings.security.guardrails:
        await ctx.store.write(_keep, ctx.project, claim, reading)
    return reading.turn


async def read_message(ctx: TurnContext, claim: Claim, screens: TurnGuardrails) -> Reading:
    """The message in the claim's row."""
    runtime, seed = ctx.runtime, ctx.seed
    origin = claim.row.origin
    received = await (await _reader(ctx, claim)).read(origin.attachments) if origin.attachments else Received()
    turn = claim.row.turn.replace(request="\n".join(filter(None, (claim.row.turn.request, *received.transcripts))))
    if received.problems and not (turn.request.strip() or received.files):
        return Reading(turn, received, Refusal("\n".join(received.problems), "unreadable", "failed"))
    asked = user_input_step(turn.request, utc(runtime.clock.now()))
    if (screened := await screens.input(turn, turn.request)).blocked:
        return Reading(turn, received, Refusal(ctx.wording.say("input_blocked"), "input blocked", "blocked"))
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
        suspicious=turn.suspicious or screened.suspicious,
        intent_chain=(asked, *screened.steps),
    )
    return Reading(opened, received, read_files=bool(origin.attachments or earlier.files))


async def _reader(ctx: TurnContext, claim: Claim) -> Reader:
    runtime, seed = ctx.runtime, ctx.seed
    model = await runtime.models.get(seed.settings.model or runtime.project.settings.model)
    adapter = runtime.adapters.get(claim.conversation.account)
    return Reader(adapter, runtime.secrets, seed.settings.voice, partial(metered, ctx), model.sees_images, ctx.wording)


def _refuse(tx: Tx, project: Project, claim: Claim, reading: Reading, refusal: Refusal) -> None:
    record_transcripts(tx, reading)
    endings.fail(tx, project, claim, refusal.notice, refusal.why, reading.turn, status=refusal.status)


def _keep(tx: Tx, project: Project, claim: Claim, reading: Reading) -> None:
    """All in one transaction, so that a turn that resumes after a crash reads and says none of it again."""
    turns.save(tx, claim, turn=reading.turn)
    transcript.catch_up(tx, project, claim.row.conversation, claim.row.person)  # now that it is heard and screened
    record_transcripts(tx, reading)
    if problems := reading.received.problems:
        endings.remark(tx, claim, "\n".join(problems))


def record_transcripts(tx: Tx, reading: Reading) -> None:
    turn, person = reading.turn, reading.turn.requester.id
    for text in reading.received.transcripts:
        record(
            tx, "message", turn.seed, person, PersonalText(person, text), turn=turn.id, address=turn.address, voice=True
        )
