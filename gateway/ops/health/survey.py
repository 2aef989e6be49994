"""The one reading of a gateway's health."""

from gateway.config.project import Project
from gateway.ops.health.state import Health
from gateway.storage.db.transaction import Tx
from gateway.storage.telemetry import health


def survey(tx: Tx, project: Project) -> list[Health]:
    """Each part once, with its state."""
    return [Health.reported(report) for report in health.reports(tx)]
