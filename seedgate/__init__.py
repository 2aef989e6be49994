"""AI agents in a team's Slack, Discord and Telegram, with people in charge of what they do."""

from gateway.basics.errors import ConfigError
from gateway.tools.definition import File, Tool, ToolContext, ToolError, tool

__all__ = ["ConfigError", "File", "Tool", "ToolContext", "ToolError", "tool"]
