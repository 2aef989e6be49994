"""Tells the gateway's health how each call to a model went."""

from gateway.llm.client.remedies import Remedy
from gateway.llm.client.settings import ModelSettings
from gateway.llm.local.source import EMBEDDED
from gateway.runtime.runtime import Services
from gateway.storage.db.tables import Level
from gateway.storage.telemetry.health import MODEL, WORKING, Condition


def answered(services: Services, model: ModelSettings) -> None:
    _report(services, model, WORKING)


def failed(services: Services, model: ModelSettings, remedy: Remedy, cause: str = "") -> None:
    """`cause` is the provider's own words, with nothing of the request in them."""
    words = cause.removeprefix(f"{model.name}: ").rstrip(". ")
    level = Level.WARNING if remedy.of_request else Level.FAILING
    _report(services, model, Condition(level, f"{remedy.what}: {words}." if words else f"{remedy.what}.", remedy.fix))


def _report(services: Services, model: ModelSettings, condition: Condition) -> None:
    is_embedded = model.name == EMBEDDED  # it has a new address and key at each start
    services.health.report(MODEL, model.name, condition, None if is_embedded else (model.api_base, model.api_key))
