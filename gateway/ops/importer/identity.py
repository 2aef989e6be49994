"""Who the agent is, and which models it uses."""

from gateway.agent.personality.traits import UPSTREAM_NAMES, Traits
from gateway.core.errors import ConfigError
from gateway.ops.importer.draft import Draft
from gateway.ops.importer.source import Found, Original

NUMBER = (int, float, str)  # a seed reads "0.9" as a number too
_PROVIDERS = {"ollama": "ollama_chat", "together": "together_ai"}


def carry_persona(original: Original, draft: Draft) -> None:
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


def carry_traits(original: Original, draft: Draft) -> None:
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


def carry_models(original: Original, draft: Draft) -> None:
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
