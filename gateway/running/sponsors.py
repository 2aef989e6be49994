"""Who sponsors each kind of run."""

from collections.abc import Mapping

from gateway.posting import publisher, writer
from gateway.publishing.sponsor import Sponsor
from gateway.scheduling import occurrences, webhooks

SPONSORS: Mapping[str, Sponsor] = {
    occurrences.KIND: occurrences.ScheduleSponsor(),
    webhooks.KIND: webhooks.WebhookSponsor(),
    writer.KIND: publisher.Publisher(),
}
