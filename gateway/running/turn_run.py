"""One claimed turn, from its message to its answer or its card."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import partial

from channels.content import Reply
from gateway.basics.addresses import Address
from gateway.basics.clock import utc
from gateway.config.project import Seed
from gateway.inference import budgets
from gateway.inference.asking import chat_model
from gateway.loop.advance import advance
from gateway.loop.agent import Agent
from gateway.loop.events import Answered, Calling, GaveUp, Text, Waiting
from gateway.loop.turn import Call, Item, Parked, Turn
from gateway.places import place_of
from gateway.running import endings, faculties, senses
from gateway.running.door import Passage, Stopped
from gateway.running.links import Given
from gateway.running.opening import open_turn
from gateway.running.progress import Progress
from gateway.running.runs import RunSteps
from gateway.running.screens import Screens
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.screening.signed import final_output_step, sign_output
from gateway.telemetry import watching
from gateway.tools.running import Result, shorten
from gateway.work.turns import Claim

log = logging.getLogger(__name__)


class TurnRun:
    def __init__(self, runtime: Runtime, claim: Claim, seed: Seed, equip: Callable[[Scene, Agent], Agent]) -> None:
        self._runtime, self._store, self._claim, self._seed = runtime, runtime.store, claim, seed
        turn = claim.row.turn
        address, run = Address.parse(turn.address), claim.row.origin.run
        place = place_of(address) if run else claim.conversation.place
        self._scene = Scene(runtime, seed, address, place, turn.requester, turn.id, run)
        self._screens, self._equip = Screens(self._scene), equip
        self._run = run and RunSteps(self._scene, claim, run, self._screens)
        self._interruption = asyncio.timeout(None)
        self._interrupted, self._calls_in_door = False, 0

    async def run(self) -> None:
        with watching.turn(self._seed.id, self._claim.row.id, self._claim.row.conversation) as self._watched:
            await self._run_until_interrupted()

    async def _run_until_interrupted(self) -> None:
        try:
            async with self._interruption:
                await self._advance()
        except (Stopped, TimeoutError) as error:
            if isinstance(error, TimeoutError) and not self._interruption.expired():
                raise
            await self._store.write(endings.interrupt, self._runtime.project, self._claim)

    def interrupt(self) -> None:
        """Cuts a model call at once. A tool is left to finish, so that its outcome is known."""
        self._interrupted = True
        if not self._calls_in_door:
            with contextlib.suppress(RuntimeError):  # it is ending already
                self._interruption.reschedule(0)

    async def _advance(self) -> None:
        runtime, claim, settings = self._runtime, self._claim, self._seed.settings
        if not claim.row.turn.items and (refusal := await budgets.refusal(self._scene)):
            await self._give_up(claim.row.turn, refusal.notice, str(refusal))
            return
        stream = settings.stream and self._screens.allows_streaming
        progress = Progress(runtime, claim, stream, partial(self._screens.chunk, claim.row.turn))
        async with progress.shown():
            opening = self._run.open() if self._run else open_turn(self._scene, claim, self._screens)
            if not (turn := await opening):
                self._watched.outcome = "skipped"
                return
            model = await chat_model(self._scene)
            agent = Agent(model, self._door, history=claim.history, max_steps=settings.limits.max_steps, stream=stream)
            agent = self._equip(self._scene, agent)
            async for event in advance(turn, await self._run.equip(turn, agent) if self._run else agent):
                # A tool's name is shown only if it is ours: one that the model made up could be a link.
                if isinstance(event, Text) or (isinstance(event, Calling) and event.call.tool in self._seed.tools):
                    progress.note(event)
        self._watched.outcome = "waiting" if isinstance(event, Waiting) else "answered"
        match event:
            case Waiting(turn, approval):
                await self._store.write(endings.wait, runtime.project, claim, turn, approval)
                log.info("%s waits for a decision on the request %s.", turn.seed, approval)
            case Answered(turn, text) if self._run:
                await self._run.conclude(turn, text, model.name)
            case Answered(turn, text):
                turn = turn if model.sees_images else await senses.admit_unseen(runtime, claim, turn)
                await self._answer(turn, text, model.name)
            case GaveUp(turn, reason, detail):
                await self._give_up(turn, reason, detail)

    async def _door(self, turn: Turn, call: Call) -> Result | Parked:
        return await Passage(self._scene, self._claim, turn, self._undisturbed).through(call)

    @contextlib.contextmanager
    def _undisturbed(self) -> Iterator[None]:
        if self._interrupted:
            raise Stopped
        self._calls_in_door += 1
        try:
            yield
        finally:
            self._calls_in_door -= 1
            if self._interrupted:
                self.interrupt()

    async def _answer(self, turn: Turn, text: str, model: str) -> None:
        screened = await self._screens.output(turn, text)
        # What people may not see is kept from later turns too, or the model would repeat it.
        unanswered = turn.replace(items=turn.items[:-1])
        if screened.blocked:
            await self._fail(unanswered, "I had an answer, but a safety check held it back.", "output blocked")
            return
        if not screened.text.strip():
            await self._fail(unanswered, "The model gave an empty answer. Please try again.", "empty answer")
            return
        if screened.text != text:
            turn = turn.replace(items=(*unanswered.items, _reworded(turn.items[-1], screened.text)))
        now = utc(self._runtime.clock.now())
        steps = (*turn.intent_chain, *screened.steps, final_output_step(screened.text, model, now))
        signed = sign_output(turn.seed, screened.text, steps, self._runtime.keys.output_secret, now)
        links = await Given(self._scene, self._claim.history, turn).clickable(screened.text)
        reply = Reply(markdown=screened.text, links=links)
        await self._store.write(endings.answer, self._claim, turn, reply, signed)
        await senses.answer_aloud(self._scene, self._claim, screened.text)
        await faculties.reflect(self._scene, turn)

    async def _give_up(self, turn: Turn, reason: str, detail: str) -> None:
        known = detail and not self._claim.row.origin.public
        await self._fail(turn, f"{reason} ({shorten(detail, 300)})" if known else reason, reason)

    async def _fail(self, turn: Turn, notice: str, why: str) -> None:
        self._watched.outcome = "failed"
        await self._store.write(endings.fail, self._runtime.project, self._claim, notice, why, turn)


def _reworded(item: Item, text: str) -> Item:
    return item.model_copy(update={"message": {"role": "assistant", "content": text}})
