"""Who triggers each kind of run."""

from gateway.features.proactive.runs.trigger import RunTrigger
from gateway.features.registry import FEATURES

TRIGGERS: dict[str, RunTrigger] = {
    kind: feature.load(trigger)() for feature in FEATURES for kind, trigger in feature.triggers.items()
}
