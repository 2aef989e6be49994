"""AI agents in a team's Slack, Discord and Telegram, with people in charge of what they do."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gateway.basics.errors import ActionError, ConfigError
    from gateway.library.agents import Agent, Session
    from gateway.library.answers import Answer, ApprovalRequest, ToolCall
    from gateway.library.errors import ApprovalTimeout, HookError, LimitError, ModelError, OutputError
    from gateway.library.gateway import Gateway
    from gateway.library.generation import generate_text, stream_text
    from gateway.library.hooks import GenerationRequest, GenerationResult, MemoryProvider, ToolRequest
    from gateway.library.making import agent, gmi
    from gateway.library.reviewing import Decision
    from gateway.library.streams import TextStream
    from gateway.library.teams.agencies import Agency
    from gateway.library.teams.making import agency, session_seat
    from gateway.library.teams.results import AgentCall, QuorumError, TeamAnswer, TeamEvent
    from gateway.models.usage import Usage
    from gateway.screening.guardrail import Guardrail, GuardrailContext, GuardrailResult
    from gateway.screening.signed import SignedAgentOutput, verify_output
    from gateway.tools.definition import File, Tool, ToolContext, ToolError, tool

# Each name is imported when it is first used, so that a module of tools does not load the whole gateway.
_NAMES = {
    "basics.errors": ("ActionError", "ConfigError"),
    "library.agents": ("Agent", "Session"),
    "library.answers": ("Answer", "ApprovalRequest", "ToolCall"),
    "library.errors": ("ApprovalTimeout", "HookError", "LimitError", "ModelError", "OutputError"),
    "library.gateway": ("Gateway",),
    "library.generation": ("generate_text", "stream_text"),
    "library.hooks": ("GenerationRequest", "GenerationResult", "MemoryProvider", "ToolRequest"),
    "library.making": ("agent", "gmi"),
    "library.reviewing": ("Decision",),
    "library.streams": ("TextStream",),
    "library.teams.agencies": ("Agency",),
    "library.teams.making": ("agency", "session_seat"),
    "library.teams.results": ("AgentCall", "QuorumError", "TeamAnswer", "TeamEvent"),
    "models.usage": ("Usage",),
    "screening.guardrail": ("Guardrail", "GuardrailContext", "GuardrailResult"),
    "screening.signed": ("SignedAgentOutput", "verify_output"),
    "tools.definition": ("File", "Tool", "ToolContext", "ToolError", "tool"),
}

__all__ = [
    "ActionError",
    "Agency",
    "Agent",
    "AgentCall",
    "Answer",
    "ApprovalRequest",
    "ApprovalTimeout",
    "ConfigError",
    "Decision",
    "File",
    "Gateway",
    "GenerationRequest",
    "GenerationResult",
    "Guardrail",
    "GuardrailContext",
    "GuardrailResult",
    "HookError",
    "LimitError",
    "MemoryProvider",
    "ModelError",
    "OutputError",
    "QuorumError",
    "Session",
    "SignedAgentOutput",
    "TeamAnswer",
    "TeamEvent",
    "TextStream",
    "Tool",
    "ToolCall",
    "ToolContext",
    "ToolError",
    "ToolRequest",
    "Usage",
    "agency",
    "agent",
    "generate_text",
    "gmi",
    "session_seat",
    "stream_text",
    "tool",
    "verify_output",
]

if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if not (module := next((module for module, names in _NAMES.items() if name in names), None)):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"gateway.{module}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
