"""A call's options as a project with one seed, so that they are checked and applied as a seed's keys are."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from channels.fields import without_none
from gateway.app.sdk.options import contract, models
from gateway.app.sdk.options.contract import Surface, switched
from gateway.app.sdk.options.settings import read, read_hitl
from gateway.config.cognition import AgentPersonality, Personality
from gateway.config.inline import InlineConfig
from gateway.config.project import Project
from gateway.core.errors import ConfigError
from gateway.core.tool.definition import Tool, renamed, tool
from gateway.features.proactive.schedules.tools import SCHEDULING
from gateway.features.registry import load
from gateway.security.guardrails.interface import Guardrail

log = logging.getLogger(__name__)

Keys = dict[str, Any]

SEED = "agent"
NO_INSTRUCTIONS = "You are a helpful assistant."
_AS_IN_A_SEED = ("name", "soul", "rules", "cognition", "learning", "agencies")
_SWITCHED = ("discovery", "emergent", "voice")
_ONLY_FOR_MINDS = ("cognition", "cognitive_mechanisms", "learning")


def describe(surface: Surface, options: Keys) -> tuple[Project, Keys]:
    """The project, and its seed's keys."""
    contract.check(surface, options)
    for name in _ONLY_FOR_MINDS if surface is Surface.AGENT else ():
        if options.get(name, False) is not False:
            raise ConfigError(f"{surface} cannot apply `{name}`, which needs a mind. Use gmi().")
    tools, guardrails = tools_of(options.get("tools")), _guardrails(options)
    seed = {
        **{name: options.get(name) for name in _AS_IN_A_SEED},
        **{name: switched(options.get(name)) for name in _SWITCHED},
        **_models(options),
        "instructions": options.get("instructions") or NO_INSTRUCTIONS,
        "personality": _personality(surface, options.get("personality")),
        "tools": [each.name if isinstance(each, Tool) else each for each in tools],
        "security": _security(options, [each.name if isinstance(each, Guardrail) else each for each in guardrails]),
        "skills": ["*"] if options.get("skills") else None,
        "memory": _memory(options),
        "knowledge": _documents(switched(options.get("rag"))),
        "limits": {"max_steps": options["max_steps"]},
    }
    hitl = read_hitl(options.get("hitl"), surface)
    floor = hitl.approvals.rules if hitl else None
    settings = {"embeddings": options.get("embeddings", "off"), "skills": options.get("skills"), "rules": floor}
    code = [each for each in (*tools, *guardrails) if isinstance(each, Tool | Guardrail)]
    seed = without_none(seed)
    project = load(Path(surface), given=InlineConfig(settings, {SEED: seed}, code, options=True))
    for name in SCHEDULING & project.code.built_ins.keys() & project.seeds[SEED].tools.keys():
        raise ConfigError(f"{surface} cannot apply the tool `{name}`, which needs a chat to post in. Use Gateway.")
    for warning in project.warnings:
        log.warning("%s", warning)
    return project, seed


def tools_of(written: object) -> list[Tool | str]:
    """A plain function becomes a tool with side effects. A text names a built-in one."""
    if isinstance(written, Mapping):
        return [_tool(each, name) for name, each in written.items()]
    return [each if isinstance(each, str) else _tool(each) for each in _listed(written)]


def _tool(written: object, name: str | None = None) -> Tool:
    if not callable(written):
        raise ConfigError(f"`tools` takes functions, or the names of built-in tools, not {type(written).__name__}.")
    if not isinstance(written, Tool):
        return tool(name=name)(written)
    return written if name is None else renamed(written, name)


def _listed(written: object) -> list[Any]:
    if isinstance(written, Iterable) and not isinstance(written, str | Mapping):
        return list(written)
    return [written] if written else []


def _guardrails(options: Keys) -> list[object]:
    security = options.get("security")
    within = security.get("guardrails") if isinstance(security, Mapping) else None
    written = [*_listed(within), *_listed(switched(options.get("guardrails")))]
    if any(isinstance(each, Mapping) and "name" not in each for each in written):
        raise ConfigError("`guardrails` takes one list. Each guardrail knows whether it checks input or output.")
    return written


def _security(options: Keys, guardrails: list[object]) -> Keys:
    written = options.get("security")
    security = dict(written) if isinstance(written, Mapping) else {"level": written}
    if "tier" in security and "level" not in security:  # the reference's word
        security["level"] = security.pop("tier")
    if "permissions" in options and "permissions" in security:
        raise ConfigError("`permissions` is given twice, once inside `security`. Keep one of the two.")
    return without_none({"permissions": options.get("permissions"), **security, "guardrails": guardrails or None})


def _models(options: Keys) -> Keys:
    model, own = options.get("model"), {name: options[name] for name in models.MODEL_OPTIONS if name in options}
    if callable(model):
        for name in (*own, *filter(options.get, ("fallback_providers", "policy_tier"))):
            raise ConfigError(f"`{name}` is for a provider's model, and `model` is a function. Remove it.")
        return {}
    primary = models.model_keys(model, own)
    fallback = models.fallbacks(primary, options.get("fallback_providers"), options.get("policy_tier"))
    return {"model": primary, "models": {"fallback": fallback} if fallback else None}


def _personality(surface: Surface, written: object) -> object:
    if surface is not Surface.AGENT or isinstance(written, Personality):
        return written
    return read(AgentPersonality, written, "personality", surface)


def _memory(options: Keys) -> object:
    memory, mechanisms = switched(options.get("memory")), options.get("cognitive_mechanisms")
    if mechanisms is None:
        return memory
    if memory is False:
        raise ConfigError("`cognitive_mechanisms` work on memories, and `memory` is off. Remove one of the two.")
    keys = memory if isinstance(memory, Mapping) else {"scope": memory} if isinstance(memory, str) else {}
    return {**keys, "mechanisms": mechanisms}


def _documents(rag: object) -> object:
    if rag is True or (isinstance(rag, Mapping) and rag.keys() != {"documents"}):
        raise ConfigError("`rag` takes files and folders, as a list or as {'documents': […]}, and no other keys.")
    return (rag["documents"] if isinstance(rag, Mapping) else rag) or None
