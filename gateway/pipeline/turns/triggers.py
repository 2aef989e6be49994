"""Who triggers each kind of run."""

from collections.abc import Mapping

from gateway.features.proactive.posting import publisher, writer
from gateway.features.proactive.runs.trigger import RunTrigger
from gateway.features.proactive.schedules import occurrences, webhooks

TRIGGERS: Mapping[str, RunTrigger] = {
    occurrences.KIND: occurrences.ScheduleTrigger(),
    webhooks.KIND: webhooks.WebhookTrigger(),
    writer.KIND: publisher.Publisher(),
}
