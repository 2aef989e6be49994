"""What the config has to know about a tool that comes with Seedgate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

from gateway.config.gateway_file import GatewayFile
from gateway.config.seed_file import SeedFile
from gateway.core.tool.definition import Tool

Lacks = Callable[[GatewayFile, Mapping[str, str]], str | None]
"""From the settings and the environment to what is missing for a tool to work."""


@dataclass(frozen=True)
class BuiltIn:
    """The declaration of a built-in tool.

    A tool with `implied_by` comes with a setting, and any other has to be listed.

    It is among the `TOOLS` of `package`.tools, which is imported only once something needs the tool itself.
    """

    name: str
    package: str
    implied_by: Callable[[SeedFile], bool] | None = None
    lacks: Lacks | None = None

    @cached_property
    def tool(self) -> Tool:
        tools: tuple[Tool, ...] = import_module(f"{self.package}.tools").TOOLS
        (found,) = (tool for tool in tools if tool.name == self.name)
        return found
