"""Every call to a model passes a meter, which keeps the budgets and records what it used."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

from gateway.inference import budgets, ledger
from gateway.inference.caps import day_of
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Message
from gateway.models import failures
from gateway.models.client import ChatModel
from gateway.models.meter import Meter
from gateway.models.settings import ModelSettings
from gateway.models.usage import CUT_OFF, FAILED, ModelCall, Usage
from gateway.scene import Scene
from gateway.telemetry import watching


@contextlib.asynccontextmanager
async def metered(
    scene: Scene, role: str, settings: ModelSettings, estimate: int, longest_reply: int = 0
) -> AsyncIterator[Meter]:
    """`estimate` is the tokens that the model will read, and counts if the meter is told nothing better.

    Raises `OverBudget` in place of entering.
    """
    async with budgets.reserved(scene, role, settings, Usage(estimate, longest_reply)):
        meter = Meter(settings, scene.runtime.clock)
        untold = Usage(estimate), "stop"
        try:
            yield meter
        except BaseException as error:
            untold = (Usage(estimate), CUT_OFF) if failures.may_be_billed(error) else (Usage(), FAILED)
            raise
        finally:
            if not meter.calls:
                meter.record(*untold)
            for call in meter.calls:
                _record(scene, role, call)


@dataclass(frozen=True)
class MeteredModel:
    scene: Scene
    role: str
    model: ChatModel

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def sees_images(self) -> bool:
        return self.model.sees_images

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        model = self.model
        estimate = min(prompt.tokens, model.longest_prompt)
        async with (
            metered(self.scene, self.role, model.settings, estimate, model.longest_reply) as meter,
            contextlib.aclosing(model.using(on_call=meter.calls.append).reply(prompt, stream)) as replies,
        ):
            async for reply in replies:
                yield reply


def _record(scene: Scene, role: str, call: ModelCall) -> None:
    about = budgets.spender(scene) | {"role": role, "day": day_of(scene.runtime.project, call.started_at)}
    scene.runtime.store.write_later(ledger.record, call, scene.turn, about)
    watching.model_call(scene.seed.id, role, call)
