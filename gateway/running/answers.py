"""A turn that answers somebody: its opening, and what becomes of its text."""

from channels.content import Reply
from gateway.basics.clock import utc
from gateway.loop.agent import Agent
from gateway.loop.turn import Item, Turn
from gateway.models.fallback import NamedModel
from gateway.running import endings, faculties, senses
from gateway.running.links import Given
from gateway.running.opening import open_turn
from gateway.running.screens import Screens
from gateway.scene import Scene
from gateway.screening.signed import final_output_step, sign_output
from gateway.work.turns import Claim

WITHHELD = "I had an answer, but a safety check held it back."


class AnswerSteps:
    def __init__(self, scene: Scene, claim: Claim, screens: Screens) -> None:
        self._scene, self._runtime, self._claim, self._screens = scene, scene.runtime, claim, screens

    async def open(self) -> Turn | None:
        return await open_turn(self._scene, self._claim, self._screens)

    async def equip(self, turn: Turn, agent: Agent) -> Agent:
        return agent

    async def conclude(self, turn: Turn, text: str, model: NamedModel) -> bool:
        runtime, claim = self._runtime, self._claim
        if not model.sees_images:
            turn = await senses.admit_unseen(runtime, claim, turn)
        screened = await self._screens.output(turn, text)
        # What people may not see is kept from later turns too, or the model would repeat it.
        unanswered = turn.replace(items=turn.items[:-1])
        if screened.blocked:
            return await self._fail(unanswered, WITHHELD, "output blocked")
        if not screened.text.strip():
            return await self._fail(unanswered, "The model gave an empty answer.", "empty answer", "Please try again.")
        if screened.text != text:
            turn = turn.replace(items=(*unanswered.items, _reworded(turn.items[-1], screened.text)))

        now = utc(runtime.clock.now())
        steps = (*turn.intent_chain, *screened.steps, final_output_step(screened.text, model.name, now))
        signed = sign_output(turn.seed, screened.text, steps, runtime.keys.output_secret, now)
        links = await Given(self._scene, claim.history, turn).clickable(screened.text)
        reply = Reply(markdown=screened.text, links=links)
        await runtime.store.write_ahead(endings.answer, claim, turn, reply, signed)
        await senses.answer_aloud(self._scene, claim, screened.text)
        await faculties.reflect(self._scene, turn)
        return True

    async def _fail(self, turn: Turn, notice: str, why: str, advice: str = "") -> bool:
        await self._runtime.store.write(endings.fail, self._runtime.project, self._claim, notice, why, turn, advice)
        return False


def _reworded(item: Item, text: str) -> Item:
    return item.model_copy(update={"message": {"role": "assistant", "content": text}})
