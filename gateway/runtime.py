"""What the parts of a running gateway share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from channels.contract import Adapter
from gateway.audit.keys import Keys
from gateway.basics.clock import Clock
from gateway.basics.secrets import Secrets
from gateway.config.project import Project
from gateway.models.pool import ModelPool
from gateway.store.store import Store
from gateway.work.leases import Lease


@dataclass
class Runtime:
    """A reload replaces `project`, so read it when it is needed and do not keep it."""

    project: Project
    store: Store
    keys: Keys
    lease: Lease
    clock: Clock
    secrets: Secrets
    models: ModelPool
    adapters: Mapping[str, Adapter[Any]]
