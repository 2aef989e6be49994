"""The keys under `tools`, and what is available with them."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gateway.core.errors import ConfigError
from gateway.features.builtin_tools.tools import TOOLS
from seedgate.cli import app
from tests.gateway.features.builtin_tools.bench import KEY


def command(bench, *words):
    bench.load()
    return CliRunner().invoke(app, [*words, "-c", str(bench.folder / "gateway.yaml")], catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("tools", "advice"),
    [
        ({"allow_hosts": ["http://wiki.internal"]}, "with no http://"),
        ({"allow_hosts": ["wiki.internal:8080"]}, "port"),
        ({"allow_hosts": ["*"]}, "wildcard"),
        ({"workspace": ".seedgate/files"}, "data_dir"),
        ({"workspace": "gateway.yaml"}, "not a folder"),
        ({"shell_env": {"A": "b"}}, "tools.workspace"),
        ({"browser": "no/chromium"}, "no program"),
        ({"vendors": {"serpr": KEY}}, "serper"),
        ({"vendors": {"searxng": {"api_url": "searx.test"}}}, "https://"),
        ({"vendors": {"duckduckgo": {"api_key": KEY}}}, "api_key"),
    ],
)
def test_a_faulty_key_is_refused(bench, tools, advice):
    bench.tools = tools
    with pytest.raises(ConfigError, match=advice) as raised:
        bench.load()
    assert KEY not in str(raised.value)


def test_a_glob_skips_what_is_unavailable_or_forbidden_and_a_name_is_a_fault(bench):
    bench.tools["workspace"] = "files"
    bench.seed["security"] = {"permissions": {"network": False}}
    usable = set(bench.load().seeds["clerk"].tools) & {tool.name for tool in TOOLS}
    assert usable == {"file_read", "list_directory", "generate_text", "read_channel"}
    bench.seed |= {"tools": ["news_search"], "security": "balanced"}
    with pytest.raises(ConfigError, match="NEWSAPI_API_KEY"):
        bench.load()


def test_the_config_comes_before_the_environment_and_a_key_follows_its_server(bench):
    bench.put(".env", "GIPHY_API_KEY=other\nOPENAI_API_KEY=theirs\nOPENAI_BASE_URL=http://models.test/v1/")
    bench.tools["vendors"] = {"giphy": KEY}
    project = bench.load()
    assert project.settings.tools.vendors.access("giphy", project.variables)[1] == KEY and KEY in project.secrets
    assert project.settings.tools.vendors.access("openai", project.variables) == ("http://models.test/v1", "theirs")


def test_the_list_says_what_is_missing(bench):
    bench.tools["vendors"] = {"pixabay": KEY}
    rows = {row["name"]: row for row in json.loads(command(bench, "tools", "list", "--json"))}
    assert rows["web_search"]["available"] and "DuckDuckGo" in rows["web_search"]["reason"]
    assert rows["image_search"] | {"available": True, "reason": None, "seeds": ["clerk"]} == rows["image_search"]
    assert not rows["file_read"]["available"] and "tools.workspace" in rows["file_read"]["reason"]
    assert "giphy_search: set GIPHY_API_KEY." in command(bench, "tools", "list")


def test_explain_knows_the_exemptions(bench):
    def tier(tool, arguments, *flags):
        words = ("explain", "clerk", tool, json.dumps(arguments), "--untrusted", "--json", *flags)
        return json.loads(command(bench, *words))["tier"]

    bench.seed["instructions"] = "The menu is at https://cafe.test/menu."
    assert tier("web_search", {"query": "otters"}) == 1
    assert tier("web_fetch", {"url": "https://cafe.test/menu"}) == 1
    assert tier("web_fetch", {"url": "https://cafe.test/menu?leak"}) == 3
    assert tier("web_fetch", {"url": "https://cafe.test/other"}, "--given") == 1


def test_listing_the_tools_loads_no_client():
    probe = "import sys, gateway.features.builtin_tools.tools; print(*{'bs4', 'playwright'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""
