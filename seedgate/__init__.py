"""AI agents in a team's Slack, Discord and Telegram, with people in charge of what they do."""

from gateway.basics.errors import ConfigError
from gateway.screening.guardrail import Guardrail, GuardrailContext, GuardrailResult
from gateway.screening.signed import SignedAgentOutput, verify_output
from gateway.tools.definition import File, Tool, ToolContext, ToolError, tool

__all__ = [
    "ConfigError",
    "File",
    "Guardrail",
    "GuardrailContext",
    "GuardrailResult",
    "SignedAgentOutput",
    "Tool",
    "ToolContext",
    "ToolError",
    "tool",
    "verify_output",
]
