"""Several models as one: when one is unavailable, the next takes over."""

import contextlib
import logging
from collections.abc import AsyncGenerator, Sequence
from typing import Protocol

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.llm.client.client import ChatModel
from gateway.llm.client.failures import Unavailable

log = logging.getLogger(__name__)


class NamedModel(Protocol):
    """The loop's `Model`. Where it stands for several, it describes the one whose turn it is."""

    @property
    def name(self) -> str: ...

    @property
    def sees_images(self) -> bool: ...

    def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]: ...


class FallbackChain:
    """Several models, tried in order.

    It serves one turn, whose later steps stay with the model that answered.

    Only the failed request moves on. Its prompt holds the results of the tools that have run, so none runs again.
    """

    def __init__(self, models: Sequence[NamedModel]) -> None:
        self._models = list(models)

    @property
    def name(self) -> str:
        return self._models[0].name

    @property
    def sees_images(self) -> bool:
        return self._models[0].sees_images

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        while True:
            try:
                async with contextlib.aclosing(self._models[0].reply(prompt, stream)) as replies:
                    async for reply in replies:
                        yield reply
                return
            except ModelDown as error:
                if not isinstance(error, Unavailable) or len(self._models) == 1:
                    raise
                log.warning("%s is unavailable, so %s takes over.", self._models.pop(0).name, self.name)


def without_retries(models: Sequence[ChatModel]) -> list[ChatModel]:
    """For a chain: only the last is worth waiting for."""
    return [*(model.using(hasty=True) for model in models[:-1]), *models[-1:]]


async def answer_of(model: NamedModel, prompt: Prompt) -> str:
    replies = [reply async for reply in model.reply(prompt, stream=False) if isinstance(reply, dict)]
    return str(replies[-1].get("content") or "")
