"""The way to a model, for anything that happens in a scene."""

from gateway.models.client import ChatModel, question
from gateway.models.fallback import answer_of
from gateway.models.settings import ModelSettings
from gateway.scene import Scene


async def chat_model(scene: Scene, settings: ModelSettings | None = None) -> ChatModel:
    return await scene.runtime.models.get(settings or scene.seed.settings.model or scene.runtime.project.settings.model)


async def ask(
    scene: Scene,
    role: str,
    system: str,
    text: str,
    model: ModelSettings | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
) -> str:
    return await answer_of(await chat_model(scene, model), question(system, text))
