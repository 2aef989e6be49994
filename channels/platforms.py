"""Finds a platform by name, without importing its SDK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from pydantic import BaseModel, ConfigDict

from channels.contract import Adapter

GROUP = "seedgate.platforms"
BUILT_IN = ("telegram", "slack", "discord", "matrix")


class AccountSettings(BaseModel):
    """The keys of an account in gateway.yaml. Values arrive as text; give a secret the type `SecretStr`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def needs_http(self) -> bool:
        """Whether the platform delivers to the gateway's HTTP port."""
        return False


@dataclass(frozen=True)
class Platform:
    """A platform's entry point.

    `connect` imports the SDK, and makes an adapter from `settings` and the account's public webhook address.

    `id_pattern` is the shape of a room's, thread's, user's or role's id, and `id_help` says where to find one.
    `environment` maps each required setting to the variable that holds it by convention.
    """

    settings: type[AccountSettings]
    connect: Callable[[Any, str | None], Adapter[Any]]
    id_pattern: str = r"\S+"
    id_help: str = ""
    has_roles: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)


def _entries() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def names() -> list[str]:
    return [*BUILT_IN, *_entries()]


def find(name: str) -> Platform | None:
    entry = EntryPoint(name, f"channels.{name}:PLATFORM", GROUP) if name in BUILT_IN else _entries().get(name)
    platform: Platform | None = entry.load() if entry else None
    return platform
