"""The way to a model, for anything that happens in a turn's context."""

from collections.abc import Sequence

from gateway.features.usage.budgets import CHAT, FALLBACK
from gateway.features.usage.metering import MeteredModel
from gateway.features.usage.routing import RoutedModel
from gateway.llm.client.client import ChatModel, question
from gateway.llm.client.fallback import FallbackChain, NamedModel, answer_of, without_retries
from gateway.llm.client.settings import ModelSettings
from gateway.runtime.context import TurnContext

ROUTER = "router"
ROUTER_TIMEOUT = 10  # unless it has its own: the primary could have answered by then


async def chat_model(ctx: TurnContext, settings: ModelSettings | None = None, role: str | None = None) -> NamedModel:
    """The model for one turn: the seed's, behind its router, or else `settings`. The seed's fallbacks follow either."""
    models, pool = ctx.seed.settings.models, ctx.models

    async def chain(*order: ModelSettings | None) -> NamedModel:
        return _chain(ctx, role or CHAT, role or FALLBACK, [await pool.get(each) for each in dict.fromkeys(order)])

    hierarchy = (settings or _primary(ctx), *models.fallback)
    if settings or not models.router:
        return await chain(*hierarchy)
    router = (await pool.get(_with_timeout(models.router))).using(hasty=True)
    simple, primary = await chain(models.router, *hierarchy), await chain(*hierarchy)
    return RoutedModel(ctx, MeteredModel(ctx, ROUTER, router), simple, primary)


async def ask(
    ctx: TurnContext,
    role: str,
    system: str,
    text: str,
    model: ModelSettings | None = None,
    max_tokens: int | None = None,
) -> str:
    """Raises `ModelDown`. The seed's fallbacks stand in for its own model, but not for one that was chosen to judge."""
    order = (_primary(ctx), *ctx.seed.settings.models.fallback) if model in (None, _primary(ctx)) else (model,)
    found = [(await ctx.models.get(each)).using({"max_tokens": max_tokens}) for each in dict.fromkeys(order)]
    return await answer_of(_chain(ctx, role, role, found), question(system, text))


def _primary(ctx: TurnContext) -> ModelSettings | None:
    return ctx.seed.settings.model or ctx.project.settings.model


def _with_timeout(router: ModelSettings) -> ModelSettings:
    has_own = router.is_local or "timeout" in router.model_fields_set
    return router if has_own else router.model_copy(update={"timeout": ROUTER_TIMEOUT})


def _chain(ctx: TurnContext, role: str, later_role: str, models: Sequence[ChatModel]) -> NamedModel:
    first, *later = without_retries(models)
    return FallbackChain([MeteredModel(ctx, role, first), *(MeteredModel(ctx, later_role, model) for model in later)])
