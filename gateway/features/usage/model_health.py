"""Tells the gateway's health how each call to a model went."""

from gateway.llm.client.remedies import Remedy
from gateway.llm.client.settings import ModelSettings
from gateway.llm.local.source import EMBEDDED
from gateway.runtime.context import TurnContext
from gateway.storage.db.tables import Level
from gateway.storage.telemetry.health import MODEL, WORKING, Condition


def answered(ctx: TurnContext, model: ModelSettings) -> None:
    _report(ctx, model, WORKING)


def failed(ctx: TurnContext, model: ModelSettings, remedy: Remedy, cause: str = "") -> None:
    """`cause` is the provider's own words, with nothing of the request in them."""
    words = cause.removeprefix(f"{model.name}: ").rstrip(". ")
    level = Level.WARNING if remedy.of_request else Level.FAILING
    _report(ctx, model, Condition(level, f"{remedy.what}: {words}." if words else f"{remedy.what}.", remedy.fix))


def _report(ctx: TurnContext, model: ModelSettings, condition: Condition) -> None:
    if not (seed := ctx.project.seeds.get(ctx.seed.id)) or seed.settings is not ctx.seed.settings:
        return  # the turn began before a reload, so its model may be one that nothing will call again
    is_embedded = model.name == EMBEDDED  # it has a new address and key at each start
    ctx.health.report(MODEL, model.name, condition, None if is_embedded else (model.api_base, model.api_key))
