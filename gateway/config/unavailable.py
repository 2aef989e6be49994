"""Keys that name a feature which this version lacks. They get a plain refusal, and no guess at a typo."""

from collections.abc import Mapping

from pydantic import BaseModel

from gateway.config.gateway_file import GatewayFile, Tenant, Tools
from gateway.config.seed_file import Models, SeedFile
from gateway.models.settings import ModelSettings

UNAVAILABLE: Mapping[type[BaseModel], tuple[str, ...]] = {
    GatewayFile: ("budget", "retention", "skills"),
    Tenant: ("budget",),
    Tools: ("allow_hosts", "mcp", "workspace"),
    ModelSettings: ("price",),
    Models: ("fallback", "judge", "router"),
    SeedFile: (
        *("agencies", "budget", "cognition", "discovery", "emergent", "knowledge", "learning", "memory"),
        *("personality", "posting", "schedules", "skills", "soul", "webhooks"),
    ),
}
