"""A surface's options, checked: the project that they describe, and what the program adds around each turn."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Self

from gateway.agent.loop.turn import Item, Turn
from gateway.app.sdk.hooks import GenerationRequest, GenerationResult, Hook, MemoryProvider, OnFallback, ToolRequest
from gateway.app.sdk.options import users
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.options.settings import Controls, History, Hitl, Observability, Provenance, read, read_hitl
from gateway.config.project import Project, Seed
from gateway.core.errors import ConfigError
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import File
from gateway.llm.client.backends import ModelCallback
from gateway.llm.client.prices import has_price

SAMPLING = ("top_p", "top_k", "frequency_penalty", "presence_penalty", "stop", "seed", "tool_choice")
HOOKS = ("on_fallback", "on_before_generation", "on_after_generation", "on_before_tool_execution")


@dataclass(frozen=True)
class Setup:
    """The checked options of a call, an agent or a Gateway."""

    surface: Surface
    project: Project
    callback: ModelCallback | None = None
    sampling: Mapping[str, Any] = field(default_factory=dict)
    hitl: Hitl | None = None
    shape: Shape | None = None
    history: History | None = None
    controls: Controls = field(default_factory=Controls)
    observability: Observability = field(default_factory=Observability)
    provenance: Provenance | None = None
    guardrails: tuple[str, ...] = ()  # the names of those that a Gateway's program registers
    memory_provider: MemoryProvider | None = None
    on_fallback: OnFallback | None = None
    on_before_generation: Hook[GenerationRequest] | None = None
    on_after_generation: Hook[GenerationResult] | None = None
    on_before_tool_execution: Hook[ToolRequest] | None = None

    @classmethod
    def of(cls, surface: Surface, project: Project, options: Mapping[str, Any]) -> Self:
        """`options` has only those that are given."""
        for name in HOOKS:
            if name in options and not callable(options[name]):
                raise ConfigError(f"{surface}: `{name}` takes a function.")
        if "memory_provider" in options and not callable(getattr(options["memory_provider"], "get_context", None)):
            raise ConfigError(f"{surface}: `memory_provider` needs a method get_context(text, *, token_budget).")
        return cls(
            surface,
            project,
            callback=options["model"] if callable(options.get("model")) else None,
            sampling={name: options[name] for name in SAMPLING if name in options},
            hitl=read_hitl(options.get("hitl"), surface),
            shape=Shape(options["output"]) if options.get("output") else None,
            history=read(History, options.get("history", True), "history", surface),
            controls=_controls(surface, project, options),
            observability=_observability(surface, options),
            provenance=read(Provenance, options.get("provenance"), "provenance", surface),
            guardrails=tuple(each.name for each in options.get("guardrails", ())) if surface is Surface.GATEWAY else (),
            **{name: options.get(name) for name in (*HOOKS, "memory_provider")},
        )

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.project.secrets)


@dataclass(frozen=True)
class TurnRequest:
    """The input of one turn.

    `history` takes the place of a stored one. With `system`, that is all the model is told: the seed adds no context.
    """

    seed: Seed
    prompt: str | File
    requester: Actor
    session: str
    history: Sequence[Sequence[Item]] | None = None
    untrusted: bool = False
    system: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.prompt, File):
            if not self.seed.settings.voice:
                raise ConfigError("A `File` as the message is a voice note, which needs `voice`.")
        elif not (isinstance(self.prompt, str) and self.prompt.strip()):
            raise ConfigError("The message is empty, or is no text. Give a string with something in it.")

    def turn(self, id: str, text: str) -> Turn:
        address = str(users.address_of(self.requester, self.session))
        return Turn(id=id, seed=self.seed.id, requester=self.requester, address=address, request=text)


def _controls(surface: Surface, project: Project, options: Mapping[str, Any]) -> Controls:
    controls = read(Controls, options.get("controls"), "controls", surface) or Controls()
    for seed in project.seeds.values() if controls.max_cost_usd else ():
        if not (primary := seed.settings.model or project.settings.model) and callable(options.get("model")):
            raise ConfigError(f"{surface}: `max_cost_usd` needs a price, and a function has none. Limit its tokens.")
        for model in filter(None, (primary, *seed.settings.chat_models)):
            if not has_price(model):
                raise ConfigError(f"{surface}: `max_cost_usd` needs the price of {model.name}. Give it a `price`.")
    return controls


def _observability(surface: Surface, options: Mapping[str, Any]) -> Observability:
    settings = read(Observability, options.get("observability"), "observability", surface) or Observability()
    if "usage_ledger" in options:
        ledger = read(Observability, {"usage_ledger": options["usage_ledger"]}, "observability", surface)
        settings = settings.model_copy(update={"usage_ledger": ledger and ledger.usage_ledger})
    if settings.otel and not (find_spec("opentelemetry") and find_spec("opentelemetry.trace")):
        raise ConfigError("`observability.otel` needs OpenTelemetry: pip install 'seedgate[otel]'")
    if settings.log_level:
        _set_log_level(settings.log_level)
    return settings


def _set_log_level(level: str) -> None:
    """Python's loggers belong to the process, and so does this."""
    ours = logging.getLogger("gateway")
    ours.setLevel(logging.CRITICAL + 1 if level == "silent" else level.upper())
    if not ours.hasHandlers():
        ours.addHandler(logging.StreamHandler())
