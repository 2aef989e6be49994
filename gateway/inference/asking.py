"""The way to a model, for anything that happens in a scene."""

from collections.abc import Sequence

from gateway.inference.budgets import CHAT, FALLBACK
from gateway.inference.metering import MeteredModel
from gateway.inference.routing import RoutedModel
from gateway.models.backends import Options
from gateway.models.client import ChatModel, question
from gateway.models.fallback import FallbackChain, NamedModel, answer_of, in_haste
from gateway.models.settings import ModelSettings
from gateway.models.usage import OnCall
from gateway.scene import Scene

ROUTER = "router"
ROUTER_TIMEOUT = 10  # unless it has its own: the primary could have answered by then


async def chat_model(
    scene: Scene,
    settings: ModelSettings | None = None,
    on_call: OnCall | None = None,
    options: Options | None = None,
    role: str | None = None,
) -> NamedModel:
    """The model for one turn: the seed's, behind its router, or else `settings`. The seed's fallbacks follow either.

    `on_call` hears every request, the router's too. `options` apply to those that answer, and so does a `role`.
    """
    models, pool = scene.seed.settings.models, scene.runtime.models

    async def chain(*order: ModelSettings | None) -> NamedModel:
        found = [(await pool.get(each)).using(options, on_call) for each in dict.fromkeys(order)]
        return _chain(scene, role or CHAT, role or FALLBACK, found)

    hierarchy = (settings or _primary(scene), *models.fallback)
    if settings or not models.router:
        return await chain(*hierarchy)
    router = (await pool.get(_impatient(models.router))).using(on_call=on_call, hasty=True)
    simple, primary = await chain(models.router, *hierarchy), await chain(*hierarchy)
    return RoutedModel(scene, MeteredModel(scene, ROUTER, router), simple, primary)


async def ask(
    scene: Scene,
    role: str,
    system: str,
    text: str,
    model: ModelSettings | None = None,
    max_tokens: int | None = None,
    on_call: OnCall | None = None,
) -> str:
    """Raises `ModelDown`. The seed's fallbacks stand in for its own model, but not for one that was chosen to judge."""
    order = (_primary(scene), *scene.seed.settings.models.fallback) if model in (None, _primary(scene)) else (model,)
    options = {"max_tokens": max_tokens}
    found = [(await scene.runtime.models.get(each)).using(options, on_call) for each in dict.fromkeys(order)]
    return await answer_of(_chain(scene, role, role, found), question(system, text))


def _primary(scene: Scene) -> ModelSettings | None:
    return scene.seed.settings.model or scene.runtime.project.settings.model


def _impatient(router: ModelSettings) -> ModelSettings:
    has_own = router.is_local or "timeout" in router.model_fields_set
    return router if has_own else router.model_copy(update={"timeout": ROUTER_TIMEOUT})


def _chain(scene: Scene, role: str, later_role: str, models: Sequence[ChatModel]) -> NamedModel:
    first, *later = in_haste(models)
    if not later:
        return MeteredModel(scene, role, first)
    links = [MeteredModel(scene, role, first), *(MeteredModel(scene, later_role, model) for model in later)]
    return FallbackChain(links)
