"""The state of each model, from the last call to it."""

from collections.abc import Mapping
from dataclasses import replace

from gateway.config.memory import AUTO
from gateway.config.project import Project
from gateway.llm.client.settings import ModelSettings
from gateway.llm.local.source import EMBEDDED
from gateway.ops.health.state import Health
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Level
from gateway.storage.db.transaction import Tx
from gateway.storage.telemetry.health import MODEL

CHOSEN_NOTE = "chosen model"
"""The note that names the model which the environment gave the gateway, for seeds that name none."""

Chains = Mapping[str, list[str]]
"""For each seed, the name of its model and then those of its fallbacks."""


def chains(tx: Tx, project: Project) -> Chains:
    chosen, found = tx.recall(CHOSEN_NOTE), {}
    for id, seed in project.seeds.items():
        order = (seed.settings.model or project.settings.model, *seed.settings.models.fallback)
        found[id] = [name for model in order if (name := _name(model) if model else chosen)]
    return found


def states(project: Project, chains: Chains, reported: Mapping[str, Health]) -> dict[str, Health]:
    """By name. A model that has not been called since the start is not known to work."""
    names = [name for chain in chains.values() for name in chain]
    names += sorted(model.name for model in _named(project) if not model.is_local and model.name != AUTO)
    return {name: Health.untried(MODEL, name) for name in names} | {
        name: replace(each, level=Level.WARNING) if _is_covered(name, chains, reported) else each
        for name, each in reported.items()
    }


def forget_changed(runtime: Runtime, before: Project) -> None:
    """After a reload. What is known of a model no longer holds once it has been edited or removed."""
    earlier, now = _named(before), _named(runtime.project)
    if earlier != now:
        runtime.health.keep_only(MODEL, set(map(_name, now)) - set(map(_name, earlier ^ now)))


def stand_in(chain: list[str], models: Mapping[str, Health]) -> str | None:
    """The first in a chain that is not known to fail."""
    return next((name for name in chain if name not in models or models[name].state != Level.FAILING), None)


def _is_covered(name: str, chains: Chains, reported: Mapping[str, Health]) -> bool:
    """Whether it fails, but each seed that would ask it has another."""
    its_own = [chain for chain in chains.values() if name in chain]
    has_failed = reported[name].level == Level.FAILING
    return has_failed and bool(its_own) and all(stand_in(chain, reported) for chain in its_own)


def _named(project: Project) -> set[ModelSettings]:
    of_seeds = (model for seed in project.seeds.values() for model in seed.settings.all_models)
    default = project.settings.model if any(not seed.settings.model for seed in project.seeds.values()) else None
    return {model for model in (default, project.settings.embeddings, *of_seeds) if model}


def _name(model: ModelSettings) -> str:
    return EMBEDDED if model.is_local else model.name
