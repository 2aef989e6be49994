"""`agent()` and `gmi()`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from channels.fields import without_none
from gateway.app.sdk.agents import Agent
from gateway.app.sdk.hitl_callback import Handler
from gateway.app.sdk.hooks import GenerationRequest, GenerationResult, Hook, MemoryProvider, OnFallback, ToolRequest
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.signatures import Documents, Fallbacks, Keys, Model, PolicyTier, Tools, with_parameters_of
from gateway.core.errors import ConfigError
from gateway.features.teams.personas import as_persona
from gateway.security.guardrails.interface import Guardrail


def agent(
    *,
    instructions: str | None = None,
    name: str | None = None,
    soul: str | Path | None = None,
    personality: str | Keys | None = None,
    skills: Sequence[str | Path] | None = None,
    history: bool | Keys = True,
    memory_provider: MemoryProvider | None = None,
    runtime: Literal["gmi"] | None = None,
    cognition: str | Keys | None = None,
    cognitive_mechanisms: bool | Keys | None = None,
    learning: bool | str | Keys | None = None,
    model: Model | None = None,
    provider: str | None = None,
    api_key: str | None = None,
    base_url: str | None = None,
    request_timeout: float | str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    top_p: float | None = None,
    top_k: int | None = None,
    frequency_penalty: float | None = None,
    presence_penalty: float | None = None,
    stop: Sequence[str] | None = None,
    seed: int | None = None,
    fallback_providers: Fallbacks | None = None,
    policy_tier: PolicyTier | None = None,
    tools: Tools | None = None,
    tool_choice: str | Keys | None = None,
    max_steps: int = 5,
    hitl: Handler | Keys | None = None,
    rules: Sequence[Keys] | None = None,
    security: str | Keys | None = None,
    permissions: Keys | None = None,
    guardrails: Sequence[Guardrail | str | Keys] | None = None,
    output: Any = None,
    controls: Keys | None = None,
    memory: bool | str | Keys | None = None,
    rag: Documents | None = None,
    embeddings: str | Keys | None = None,
    discovery: bool | str | Keys | None = None,
    emergent: bool | Keys | None = None,
    voice: bool | Keys | None = None,
    agencies: Keys | None = None,
    channels: object = None,
    provenance: bool | Keys | None = None,
    observability: Keys | None = None,
    usage_ledger: bool | str | Path | Keys | None = None,
    on_fallback: OnFallback | None = None,
    on_before_generation: Hook[GenerationRequest] | None = None,
    on_after_generation: Hook[GenerationResult] | None = None,
    on_before_tool_execution: Hook[ToolRequest] | None = None,
) -> Agent:
    """An agent with sessions. The options that are not listed here are those of `generate_text`.

    Args:
        instructions: Who it is and what it does. It is a seed's key, as are `name`, `soul` and `personality`.
        skills: Folders of skills, all of which it gets.
        history: False keeps none. `{"max_tokens": N}` changes how much of a session the model is sent.
        memory: Recall across the sessions of one `user_id`: by keyword, unless `embeddings` names a model.
        memory_provider: A memory of your own, which is asked before each turn and told of it afterwards.
        runtime: "gmi" makes this the same as `gmi()`, which `cognition`, `learning` and `agencies` need.

    Raises:
        ConfigError: An option is wrong, or belongs to another surface, which the text then names.
    """
    options = without_none(locals())
    if runtime not in (None, "gmi"):
        raise ConfigError(f"agent(): there is no runtime `{runtime}`. Write gmi, or leave it out.")
    return Agent(Surface.GMI if runtime else Surface.AGENT, _with_personas(options))


@with_parameters_of(agent)
def gmi(**options: Any) -> Agent:
    """An agent with a mind. It takes the options of `agent()`, and these.

    Args:
        cognition: "light", or "full" for memory, sentiment, moods and metaprompts.
        cognitive_mechanisms: Which mechanisms shape its memories, as a seed's `memory.mechanisms`. It needs "full".
        learning: "on", "frozen" or "off": whether it may adapt itself to a user.
        agencies: `{"launch": True}` and its bounds let it launch a team.
    """
    return agent(**{**options, "runtime": options.get("runtime") or "gmi"})


def _with_personas(options: dict[str, Any]) -> dict[str, Any]:
    """A program's agents, as the `members` that a `gmi()` may seat in the teams that it launches."""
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
