"""The tools that come with Seedgate. The config is checked against this list, and imports only those that it uses."""

from pathlib import Path

from gateway.config import loading
from gateway.config.built_ins import BuiltIn
from gateway.config.given import FILES, Given
from gateway.config.project import Project
from gateway.toolkit import needs

BUILT_INS = (
    BuiltIn("web_search", "toolkit"),
    BuiltIn("research_aggregate", "toolkit"),
    BuiltIn("fact_check", "toolkit"),
    BuiltIn("news_search", "toolkit", lacks=needs.one_of("newsapi")),
    BuiltIn("giphy_search", "toolkit", lacks=needs.one_of("giphy")),
    BuiltIn("image_search", "toolkit", lacks=needs.one_of(*needs.PHOTO_LIBRARIES)),
    BuiltIn("text_to_speech", "toolkit", lacks=needs.one_of(*needs.SPEAKERS)),
    BuiltIn("speech_to_text", "toolkit", lacks=needs.one_of(*needs.LISTENERS)),
    BuiltIn("web_fetch", "toolkit"),
    BuiltIn("browser_navigate", "toolkit", lacks=needs.browser),
    BuiltIn("browser_click", "toolkit", lacks=needs.browser),
    BuiltIn("browser_type", "toolkit", lacks=needs.browser),
    BuiltIn("browser_scrape", "toolkit", lacks=needs.browser),
    BuiltIn("browser_snapshot", "toolkit", lacks=needs.browser),
    BuiltIn("browser_screenshot", "toolkit", lacks=needs.browser),
    BuiltIn("shell_execute", "toolkit", lacks=needs.workspace),
    BuiltIn("file_read", "toolkit", lacks=needs.workspace),
    BuiltIn("file_write", "toolkit", lacks=needs.workspace),
    BuiltIn("list_directory", "toolkit", lacks=needs.workspace),
    BuiltIn("generate_text", "toolkit"),
    BuiltIn("post_message", "toolkit"),
    BuiltIn("adapt_personality", "mind", lambda seed: seed.learning.mode != "off" and seed.learning.traits),
    BuiltIn("remember", "memory", lambda seed: bool(seed.memory)),
    BuiltIn("memory_read", "memory", lambda seed: bool(seed.memory)),
    BuiltIn("read_skill", "discovery", lambda seed: bool(seed.skills)),
    BuiltIn(
        "discover_capabilities",
        "discovery",
        lambda seed: seed.discovery.enabled == "on" and seed.discovery.register_meta_tool,
    ),
    BuiltIn("remind", "scheduling"),
    BuiltIn("schedule_task", "scheduling"),
    BuiltIn("forge_tool", "forge", lambda seed: seed.emergent is not None),
    BuiltIn("launch_agency", "teams", lambda seed: seed.agencies.launch),
)


def load(path: Path, env_file: Path | None = None, given: Given = FILES) -> Project:
    return loading.load(path, BUILT_INS, env_file, given)
