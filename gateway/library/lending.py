"""A program's agents as the `members` that a `gmi()` may seat in the teams that it launches."""

from collections.abc import Mapping
from typing import Any

from gateway.basics.errors import ConfigError
from gateway.library.agents import Agent
from gateway.teams.personas import as_persona


def with_personas(options: dict[str, Any]) -> dict[str, Any]:
    agencies = options.get("agencies")
    if not (isinstance(agencies, Mapping) and isinstance(members := agencies.get("members"), Mapping)):
        return options
    personas = {key: _persona(key, member, options.get("model")) for key, member in members.items()}
    return options | {"agencies": {**agencies, "members": personas}}


def _persona(key: str, member: object, model: object) -> object:
    """A function that stands for a model answers all of an agent's requests, those of its teams too."""
    if not isinstance(member, Agent):
        return member
    own = member.options.get("model", model)
    if (callable(own) or callable(model)) and own != model:
        raise ConfigError(f"gmi(): agencies.members.{key}: where a `model` is a function, both need the same one.")
    return as_persona(member.seed.settings)
