"""How each setting of a Wunderland agent maps to a seed's. A rule is carried over only if it asks for approval."""

import re
from collections.abc import Iterator

from gateway.agent.personality.traits import UPSTREAM_NAMES, Traits
from gateway.core.errors import ConfigError
from gateway.ops.importer.draft import Draft
from gateway.ops.importer.source import Found, Original

NUMBER = (int, float, str)  # a seed reads "0.9" as a number too
_PROVIDERS = {"ollama": "ollama_chat", "together": "together_ai"}

LOOSER = "only rules that ask for approval are imported. To let calls run without it, write `rules` yourself"

_PERMISSIONS = {
    "unrestricted": {"files": "write", "shell": True},
    "autonomous": {"files": "write", "shell": True},
    "supervised": {"files": "read", "shell": False},
    "read-only": {"files": "read", "shell": False},
    "minimal": {"files": "none", "shell": False},
}
_GUARDRAILS = {"piiRedaction": "redaction", "codeSafety": "code_safety", "groundingGuard": "grounding"}

_BROWSER = tuple(f"browser_{verb}" for verb in ("navigate", "click", "type", "scrape", "snapshot", "screenshot"))
_PACKS: dict[str, dict[str, tuple[str, ...]]] = {
    "web-search": {"search": ("web_search", "research_aggregate", "fact_check")},
    "news-search": {"search": ("news_search",)},
    "web-browser": {"search": _BROWSER},
    "giphy": {"media": ("giphy_search",)},
    "image-search": {"media": ("image_search",)},
    "voice-synthesis": {"media": ("text_to_speech", "speech_to_text")},
    "cli-executor": {"filesystem": ("file_read", "file_write", "list_directory"), "system": ("shell_execute",)},
}
"""Upstream names extensions by pack. Each has tools, by the group that an access profile has to allow."""

_EVERY_PROFILE = ("search", "media")
_PROFILES = {
    "assistant": (*_EVERY_PROFILE, "filesystem"),
    "developer": (*_EVERY_PROFILE, "filesystem", "system"),
    "unrestricted": (*_EVERY_PROFILE, "filesystem", "system"),
}


def carry_over(original: Original, draft: Draft) -> None:
    _carry_persona(original, draft)
    _carry_traits(original, draft)
    _carry_models(original, draft)
    _carry_security(original, draft)
    _carry_tools(original, draft)
    _carry_skills(original, draft)
    _carry_discovery(original, draft)
    _carry_forging(original, draft)
    _carry_memory(original, draft)
    _carry_rules(original, draft)
    _carry_triggers(original, draft)


def _carry_persona(original: Original, draft: Draft) -> None:
    name = original.take(str, "displayName", "agentName", "name")
    description = original.take(str, "bio", "description")
    prompt, persona = original.take(str, "systemPrompt"), original.persona()
    marks = ("seedId", "presetId", "personality", "hexacoTraits", "llmProvider", "securityTier", "security")
    if not (prompt or (name and name.origin != "name") or any(map(original.peek, marks))):
        raise ConfigError(f"{original.path} is no agent's config: it has no `seedId`, `systemPrompt` or traits.")
    draft.put("name", name)
    draft.put("description", description)
    written = "\n\n".join(text.strip() for text in (persona, prompt and prompt.value) if text and text.strip())
    if not written:
        written = f"You are {name.value if name else 'an assistant'}. {description.value if description else ''}"
        draft.remarks.append("It has no `systemPrompt` or PERSONA.md, so `instructions` only introduces it. Add to it.")
    draft.put("instructions", Found("systemPrompt", written.strip()))


def _carry_traits(original: Original, draft: Draft) -> None:
    draft.put("personality.preset", original.take(str, "presetId"))
    for trait in Traits._fields:
        spellings = (trait, *(theirs for theirs, ours in UPSTREAM_NAMES.items() if ours == trait))
        choices = ((section, name) for section in ("personality", "hexacoTraits") for name in spellings)
        if not (found := original.take(NUMBER, *choices)):
            continue
        if not isinstance(found.value, str) and (found.value < 0 or found.value > 1):
            found = found._replace(value=int(found.value > 1))
            draft.remarks.append(f"`{found.origin}` is out of range, and became {found.value}, as it does upstream.")
        draft.put(f"personality.{trait}", found)


def _carry_models(original: Original, draft: Draft) -> None:
    if not (model := original.take(str, "llmModel", "inferenceDefaults.primaryModel")):
        return
    written = original.take(str, "llmProvider", "inferenceDefaults.provider")
    provider = written.value.strip().lower() if written else "openai"
    if provider.endswith("-cli"):
        draft.omit(model.origin, "a command-line provider cannot be used. Set `model` to PROVIDER/NAME")
        return
    prefix = _PROVIDERS.get(provider, provider)
    server = original.take(str, "ollama.baseUrl") if provider == "ollama" else None
    for key, found in (("model", model), ("models.router", original.take(str, "inferenceDefaults.routerModel"))):
        if found:
            named = found._replace(value=f"{prefix}/{found.value.removeprefix(f'{prefix}/')}")
            draft.put(f"{key}.name", named)
            draft.put(f"{key}.api_base", server)
    draft.put("model.temperature", original.take(NUMBER, "inferenceDefaults.temperature"))
    if provider == "ollama":
        draft.put("model.context_window", original.take(int, "ollama.numCtx"))


def _carry_security(original: Original, draft: Draft) -> None:
    draft.put("security.level", original.take(str, "securityTier", "security.tier"))
    if found := original.take(str, "permissionSet", "security.permissionSet"):
        if permissions := _PERMISSIONS.get(found.value.strip().lower()):
            draft.put("security.permissions", found._replace(value=permissions))
        else:
            draft.omit(found.origin, f"there is no such set. The sets are: {', '.join(_PERMISSIONS)}")
    _carry_pipeline(original, draft)
    for theirs, ours in _GUARDRAILS.items():
        if (found := original.take(bool, f"security.guardrailPacks.{theirs}")) and found.value:
            draft.append("security.guardrails", found._replace(value=ours))


def _carry_pipeline(original: Original, draft: Draft) -> None:
    spellings = ("security.preLLMClassifier", "security.preLlmClassifier", "securityProfile.enablePreLLMClassifier")
    classifier = original.take(bool, *spellings)
    threshold = original.take(NUMBER, "securityProfile.riskThreshold", "security.riskThreshold")
    if threshold and (not classifier or classifier.value):
        draft.put("security.classifier.threshold", threshold)
    else:
        draft.put("security.classifier", classifier)
    spellings = ("security.dualLLMAudit", "security.dualLlmAuditor", "securityProfile.enableDualLLMAuditor")
    draft.put("security.auditor", original.take(bool, *spellings))
    signing = original.take(bool, "security.outputSigning", "securityProfile.enableOutputSigning")
    if signing and not signing.value:
        draft.omit(signing.origin, "every answer is signed")


def _carry_rules(original: Original, draft: Draft) -> None:
    if mode := original.take(str, "executionMode"):
        if (name := mode.value.strip().lower()) == "human-all":
            draft.append("rules", mode._replace(value={"tool": "*", "tier": 3}))
        elif name != "human-dangerous":
            draft.omit(mode.origin, LOOSER)
    for section, matcher in (("toolTierOverrides", "tool"), ("categoryTierOverrides", "category")):
        for name in original.names_in("stepUpAuth", section):
            found = original.take(int, ("stepUpAuth", section, name))
            if found and found.value == 3:
                draft.append("rules", found._replace(value={matcher: name, "tier": 3}))
            elif found:
                draft.omit(found.origin, LOOSER)


def _carry_triggers(original: Original, draft: Draft) -> None:
    triggers = original.take(list, "stepUpAuth.escalationTriggers")
    for index, trigger in enumerate(triggers.value if triggers else ()):
        origin = f"stepUpAuth.escalationTriggers[{index}]"
        match trigger:
            case {"condition": "high_value_threshold", "escalateTo": 3, "parameters": {"thresholdUSD": amount}}:
                draft.put("security.triggers.amount", Found(origin, amount))
            case {"condition": "high_value_threshold", "escalateTo": 3}:
                draft.put("security.triggers.amount", Found(origin, 100))
            case {"condition": "sensitive_data_detected", "escalateTo": 3}:
                draft.put("security.triggers.sensitive_data", Found(origin, True))
            case _:
                draft.omit(origin, "there is no such trigger. Write a rule for the tools that it was meant for")


def _carry_tools(original: Original, draft: Draft) -> None:
    written = original.take(str, "toolAccessProfile")
    profile = written.value.strip().lower() if written else "assistant"
    for origin, pack in _packs(original):
        if pack not in _PACKS:
            draft.omit(origin, "no built-in tool stands for this. Add your own, or an MCP server")
        for group, tools in _PACKS.get(pack, {}).items():
            for tool in tools:
                if group in _PROFILES.get(profile, _EVERY_PROFILE):
                    draft.append("tools", Found(f"{origin} ({tool})", tool))
                else:
                    draft.omit(f"{origin} ({tool})", f"the access profile `{profile}` does not allow it")


def _packs(original: Original) -> Iterator[Found]:
    for section in ("extensions", "suggestedExtensions"):
        for kind in original.names_in(section):
            for found in _items(original.take(list, (section, kind))):
                enabled = original.take(bool, ("extensionOverrides", found.value, "enabled"))
                if not enabled or enabled.value:
                    yield found


def _items(listed: Found | None) -> list[Found]:
    """Anything but a name is told by its position, since it could hold a secret."""
    if not listed:
        return []
    names = (item if isinstance(item, str) else f"item {number}" for number, item in enumerate(listed.value, 1))
    return [Found(f"{listed.origin}: {name}", name) for name in names]


def _carry_skills(original: Original, draft: Draft) -> None:
    for found in _items(original.take(list, "skills", "suggestedSkills")):
        draft.append("skills", found)


def _carry_discovery(original: Original, draft: Draft) -> None:
    enabled = original.take(bool, "discovery", "discovery.enabled")
    draft.put("discovery", enabled)
    if not enabled or enabled.value:
        _carry_section(original, draft, "discovery", "discovery")


def _carry_forging(original: Original, draft: Draft) -> None:
    if (enabled := original.take(bool, "emergent", "emergent.enabled")) and enabled.value:
        draft.put("emergent", enabled)
        _carry_section(original, draft, "emergentConfig", "emergent")


def _carry_section(original: Original, draft: Draft, theirs: str, ours: str) -> None:
    """Its keys are ours too, in snake_case. Those that are not will be taken back."""
    for name in original.names_in(theirs):
        if name != "enabled" and re.fullmatch(r"\w+", name):
            found = original.take(bool, (theirs, name)) or original.take(object, (theirs, name))
            if found and found.value is not None:
                draft.put(f"{ours}.{_snake_case(name)}", found)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _carry_memory(original: Original, draft: Draft) -> None:
    enabled = original.take(bool, "memory", "memory.enabled")
    draft.put("memory", enabled)
    if (not enabled or enabled.value) and (mechanisms := original.take(dict, "memory.cognitiveMechanisms")):
        draft.put("cognition.memory", mechanisms._replace(value=True))
        for name in mechanisms.value:
            draft.omit(f"{mechanisms.origin}.{name}", "each mechanism is only on or off, under `memory.mechanisms`")
