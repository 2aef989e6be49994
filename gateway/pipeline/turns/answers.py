"""A turn that answers somebody: its opening, and what becomes of its text."""

from functools import partial

from channels.content import Reply
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.turn import Item, Turn
from gateway.core.clock import utc
from gateway.core.notices import Wording
from gateway.features.usage.metering import metered
from gateway.llm.client.fallback import NamedModel
from gateway.llm.client.history import CUT_SHORT
from gateway.llm.media import speech
from gateway.llm.media.images import has_images, without_images
from gateway.pipeline.turns import endings, middleware
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.links import GivenLinks
from gateway.pipeline.turns.user_input import open_turn
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Runtime
from gateway.security.guardrails.signed_output import final_output_step, sign_output
from gateway.storage.db.documents import OutcomeStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.turns import Claim


def cut_notice(turn: Turn, wording: Wording) -> str:
    """What follows an answer that the model did not finish, so that it does not pass for a whole one."""
    return f"…\n\n*{wording.say('answer_cut')}*" if turn.items[-1].message.get(CUT_SHORT) else ""


async def note_unseen_images(runtime: Runtime, claim: Claim, turn: Turn) -> Turn:
    """For a model that was taken to see, and has now refused to. Returns the turn without its images."""
    if not has_images(turn.items):
        return turn
    unseen = without_images(turn)

    def admit(tx: Tx) -> None:
        turns.save(tx, claim, turn=unseen)
        endings.remark(tx, claim, endings.wording_of(runtime.project, claim).say("images_unseen"))

    await runtime.store.write(admit)
    return unseen


async def answer_aloud(ctx: TurnContext, claim: Claim, markdown: str) -> None:
    """Only once the text is in the outbox, so that no failure here can cost it."""
    runtime, voice = ctx.runtime, ctx.seed.settings.voice
    speaker = voice and voice.speak
    spoken_to = any(attachment.voice for attachment in claim.row.origin.attachments)
    if (
        speaker
        and spoken_to
        and (note := await speech.speak(speaker, markdown, runtime.secrets, partial(metered, ctx)))
    ):
        await runtime.store.write(lambda tx: None if turns.is_erased(tx, ctx.turn) else endings.add(tx, claim, note))


async def kept_at_stop(ctx: TurnContext, claim: Claim, screens: TurnGuardrails, turn: Turn, text: str) -> Reply | None:
    """What the model had written when it was stopped, screened like a whole answer. None if nothing may stay."""
    screened = await screens.output(turn, text)
    if screened.blocked or not screened.text.strip():
        return None
    return Reply(markdown=screened.text, links=await GivenLinks(ctx, claim.history, turn).clickable(screened.text))


class AnswerSteps:
    def __init__(self, ctx: TurnContext, claim: Claim, screens: TurnGuardrails) -> None:
        self._ctx, self._runtime, self._claim, self._screens = ctx, ctx.runtime, claim, screens

    async def open(self) -> Turn | None:
        return await open_turn(self._ctx, self._claim, self._screens)

    async def apply(self, turn: Turn, agent: Agent) -> Agent:
        return agent

    async def conclude(self, turn: Turn, text: str, model: NamedModel) -> bool:
        runtime, claim, wording = self._runtime, self._claim, self._ctx.wording
        if not model.sees_images:
            turn = await note_unseen_images(runtime, claim, turn)
        screened, cut = await self._screens.output(turn, text), cut_notice(turn, wording)
        # What people may not see is kept from later turns too, or the model would repeat it.
        unanswered = turn.replace(items=turn.items[:-1])
        if screened.blocked:
            return await self._fail(unanswered, "blocked", wording.say("answer_blocked"), "output blocked")
        if not screened.text.strip():
            notice, advice = wording.say("answer_empty"), wording.say("try_again")
            return await self._fail(unanswered, "empty", notice, "empty answer", advice)
        if screened.text != text:
            turn = turn.replace(items=(*unanswered.items, _reworded(turn.items[-1], screened.text)))

        now = utc(runtime.clock.now())
        steps = (*turn.intent_chain, *screened.steps, final_output_step(screened.text, model.name, now))
        signed = sign_output(turn.seed, screened.text, steps, runtime.keys.output_secret, now)
        links = await GivenLinks(self._ctx, claim.history, turn).clickable(screened.text)
        reply = Reply(markdown=screened.text + cut, links=links)
        await runtime.store.write(endings.answer, runtime.project, claim, turn, reply, signed)
        await answer_aloud(self._ctx, claim, screened.text)
        await middleware.reflect(self._ctx, turn)
        return True

    async def _fail(self, turn: Turn, status: OutcomeStatus, notice: str, why: str, advice: str = "") -> bool:
        runtime = self._runtime
        await runtime.store.write(endings.fail, runtime.project, self._claim, notice, why, turn, advice, status)
        return False


def _reworded(item: Item, text: str) -> Item:
    return item.model_copy(update={"message": {"role": "assistant", "content": text}})
