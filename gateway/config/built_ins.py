"""What the config has to know about a tool that comes with Seedgate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gateway.config.gateway_file import GatewayFile
from gateway.config.seed_file import SeedFile
from gateway.tools.definition import Tool


@dataclass(frozen=True)
class BuiltIn:
    """A tool with `implied_by` comes with a setting, and any other has to be listed.

    `lacks` takes the settings and the environment, and says what is missing for the tool to work.
    """

    tool: Tool
    implied_by: Callable[[SeedFile], bool] | None = None
    lacks: Callable[[GatewayFile, Mapping[str, str]], str | None] | None = None
