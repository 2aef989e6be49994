"""The tools that come with Seedgate. The config is checked against this list, and imports only those that it uses."""

from pathlib import Path

from gateway.config import loading
from gateway.config.built_ins import BuiltIn
from gateway.config.inline import FILES, InlineConfig
from gateway.config.project import Project
from gateway.features.builtin_tools import requirements

BUILT_INS = (
    BuiltIn("web_search", "builtin_tools"),
    BuiltIn("research_aggregate", "builtin_tools"),
    BuiltIn("fact_check", "builtin_tools"),
    BuiltIn("news_search", "builtin_tools", lacks=requirements.one_of("newsapi")),
    BuiltIn("giphy_search", "builtin_tools", lacks=requirements.one_of("giphy")),
    BuiltIn("image_search", "builtin_tools", lacks=requirements.one_of(*requirements.PHOTO_LIBRARIES)),
    BuiltIn("text_to_speech", "builtin_tools", lacks=requirements.one_of(*requirements.SPEAKERS)),
    BuiltIn("speech_to_text", "builtin_tools", lacks=requirements.one_of(*requirements.LISTENERS)),
    BuiltIn("web_fetch", "builtin_tools"),
    BuiltIn("browser_navigate", "builtin_tools", lacks=requirements.browser),
    BuiltIn("browser_click", "builtin_tools", lacks=requirements.browser),
    BuiltIn("browser_type", "builtin_tools", lacks=requirements.browser),
    BuiltIn("browser_scrape", "builtin_tools", lacks=requirements.browser),
    BuiltIn("browser_snapshot", "builtin_tools", lacks=requirements.browser),
    BuiltIn("browser_screenshot", "builtin_tools", lacks=requirements.browser),
    BuiltIn("shell_execute", "builtin_tools", lacks=requirements.workspace),
    BuiltIn("file_read", "builtin_tools", lacks=requirements.workspace),
    BuiltIn("file_write", "builtin_tools", lacks=requirements.workspace),
    BuiltIn("list_directory", "builtin_tools", lacks=requirements.workspace),
    BuiltIn("generate_text", "builtin_tools"),
    BuiltIn("post_message", "builtin_tools"),
    BuiltIn("adapt_personality", "cognition", lambda seed: seed.learning.mode != "off" and seed.learning.traits),
    BuiltIn("remember", "memory", lambda seed: bool(seed.memory)),
    BuiltIn("memory_read", "memory", lambda seed: bool(seed.memory)),
    BuiltIn("read_skill", "discovery", lambda seed: bool(seed.skills)),
    BuiltIn(
        "discover_capabilities",
        "discovery",
        lambda seed: seed.discovery.enabled == "on" and seed.discovery.register_meta_tool,
    ),
    BuiltIn("remind", "proactive.schedules"),
    BuiltIn("schedule_task", "proactive.schedules"),
    BuiltIn("forge_tool", "forge", lambda seed: seed.emergent is not None),
    BuiltIn("launch_agency", "teams", lambda seed: seed.agencies.launch),
)


def load(path: Path, env_file: Path | None = None, given: InlineConfig = FILES) -> Project:
    return loading.load(path, BUILT_INS, env_file, given)
