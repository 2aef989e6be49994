"""AI agents in a team's Slack, Discord, Telegram and Matrix, with people in charge of what they do."""

from importlib import import_module
from typing import TYPE_CHECKING

from seedgate import startup

if TYPE_CHECKING:
    from gateway.app.sdk.agents import Agent, Session
    from gateway.app.sdk.errors import ApprovalTimeout, HookError, LimitError, ModelError, OutputError
    from gateway.app.sdk.factories import agent, gmi
    from gateway.app.sdk.gateway import Gateway
    from gateway.app.sdk.generation import generate_text, stream_text
    from gateway.app.sdk.hitl_callback import Decision
    from gateway.app.sdk.hooks import GenerationRequest, GenerationResult, MemoryProvider, ToolRequest
    from gateway.app.sdk.results import Answer, ApprovalRequest, ToolCall
    from gateway.app.sdk.streams import TextStream
    from gateway.app.sdk.teams.agencies import Agency
    from gateway.app.sdk.teams.factories import agency, session_seat
    from gateway.app.sdk.teams.results import AgentCall, QuorumError, TeamAnswer, TeamEvent
    from gateway.core.errors import ActionError, ConfigError
    from gateway.core.tool.definition import File, Tool, ToolContext, ToolError, tool
    from gateway.llm.client.usage import Usage
    from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
    from gateway.security.guardrails.signed_output import SignedAgentOutput, verify_output
    from gateway.security.receipts import Receipt, ReceiptError, verify_receipt

# Each name is imported when it is first used, so that a module of tools does not load the whole gateway.
_NAMES = {
    "app.sdk.agents": ("Agent", "Session"),
    "app.sdk.errors": ("ApprovalTimeout", "HookError", "LimitError", "ModelError", "OutputError"),
    "app.sdk.factories": ("agent", "gmi"),
    "app.sdk.gateway": ("Gateway",),
    "app.sdk.generation": ("generate_text", "stream_text"),
    "app.sdk.hitl_callback": ("Decision",),
    "app.sdk.hooks": ("GenerationRequest", "GenerationResult", "MemoryProvider", "ToolRequest"),
    "app.sdk.results": ("Answer", "ApprovalRequest", "ToolCall"),
    "app.sdk.streams": ("TextStream",),
    "app.sdk.teams.agencies": ("Agency",),
    "app.sdk.teams.factories": ("agency", "session_seat"),
    "app.sdk.teams.results": ("AgentCall", "QuorumError", "TeamAnswer", "TeamEvent"),
    "core.errors": ("ActionError", "ConfigError"),
    "core.tool.definition": ("File", "Tool", "ToolContext", "ToolError", "tool"),
    "llm.client.usage": ("Usage",),
    "security.guardrails.interface": ("Guardrail", "GuardrailContext", "GuardrailResult"),
    "security.guardrails.signed_output": ("SignedAgentOutput", "verify_output"),
    "security.receipts": ("Receipt", "ReceiptError", "verify_receipt"),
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
    "Receipt",
    "ReceiptError",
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
    "verify_receipt",
]

if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if not (module := next((module for module, names in _NAMES.items() if name in names), None)):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        startup.refuse_shadowing()
        globals()[name] = value = getattr(import_module(f"gateway.{module}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
