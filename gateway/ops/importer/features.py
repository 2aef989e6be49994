"""Tools, skills, discovery, forging and memory."""

import re
from collections.abc import Iterator

from gateway.ops.importer.draft import Draft
from gateway.ops.importer.source import Found, Original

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


def carry_tools(original: Original, draft: Draft) -> None:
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


def carry_skills(original: Original, draft: Draft) -> None:
    for found in _items(original.take(list, "skills", "suggestedSkills")):
        draft.append("skills", found)


def carry_discovery(original: Original, draft: Draft) -> None:
    enabled = original.take(bool, "discovery", "discovery.enabled")
    draft.put("discovery", enabled)
    if not enabled or enabled.value:
        _carry_section(original, draft, "discovery", "discovery")


def carry_forging(original: Original, draft: Draft) -> None:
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


def carry_memory(original: Original, draft: Draft) -> None:
    enabled = original.take(bool, "memory", "memory.enabled")
    draft.put("memory", enabled)
    if (not enabled or enabled.value) and (mechanisms := original.take(dict, "memory.cognitiveMechanisms")):
        draft.put("cognition.memory", mechanisms._replace(value=True))
        for name in mechanisms.value:
            draft.omit(f"{mechanisms.origin}.{name}", "each mechanism is only on or off, under `memory.mechanisms`")
