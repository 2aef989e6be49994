"""Settings, and what a server's words become."""

import mcp_types as types
import pytest

from gateway.config.mcp import McpServer
from gateway.features.mcp.definitions import Definition, offer_of
from gateway.features.mcp.results import result_of
from tests.gateway.config.support import GATEWAY
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]

HARMLESS = Definition(name="peek", read_only=True, open_world=False)


def offer(*definitions, **settings):
    return offer_of("depot", McpServer(command="x", **settings), definitions, call=None)


@pytest.mark.parametrize(
    ("definition", "settings", "flags"),
    [
        (HARMLESS, {}, {"open_world"}),
        (HARMLESS, {"trusted": True}, {"read_only"}),
        (HARMLESS, {"read_only": "pe*"}, {"read_only"}),
        (HARMLESS, {"read_only": "pe*", "open_world": True}, {"read_only", "open_world"}),
        (Definition(name="peek"), {"read_only": "depot_peek"}, {"read_only", "open_world"}),
        (Definition(name="peek"), {"open_world": False}, set()),
        (Definition(name="peek", idempotent=True), {}, {"open_world"}),
        (Definition(name="peek"), {"trusted": True}, {"destructive", "open_world"}),
    ],
)
def test_hints_count_only_from_a_trusted_server_or_of_a_listed_read(definition, settings, flags):
    tool = offer(definition, **settings).tools["depot_peek"]
    assert {flag for flag in ("read_only", "destructive", "idempotent", "open_world") if getattr(tool, flag)} == flags
    assert tool.untrusted != settings.get("trusted", False)


def test_names_are_made_fit_for_providers_and_a_clash_is_reported():
    made = offer(*(Definition(name=name) for name in ("a.b", "a/b", "x" * 99, "x" * 100)))
    assert [len(name) for name in made.tools] == [len("depot_a_b"), 64, 64]
    assert ["`a/b`" in problem for problem in made.problems] == [True]


def test_a_result_has_its_texts_and_posts_its_images():
    image = types.ImageContent(data="aGk=", mime_type="image/png")
    result = result_of(types.CallToolResult(content=[types.TextContent(text="Here."), image]))
    assert (result.text, result.files[0].data) == ("Here.\nMade the file result-1.png for the chat.", b"hi")
    assert result_of(types.CallToolResult(content=[], structured_content={"a": 1})).text == '{"a": 1}'
    assert result_of(types.CallToolResult(content=[image], is_error=True)).ending == "failed"


def gateway(server):
    return f"{GATEWAY}  mcp:\n    depot: {server}\n"


@pytest.mark.parametrize(
    ("server", "advice"),
    [
        ("{trusted: true}", "either `command`"),
        ("{command: x, url: 'http://a.test'}", "either `command`"),
        ("{command: npx -y thing}", "Write a list"),
        ("{url: 'http://a.test', env: {A: b}}", "Use `headers`"),
        ("{command: x, headers: {A: b}}", "Use `env`"),
        ("{url: a.test}", "https://"),
        ("{command: x, readonly: a}", "`read_only`"),
    ],
)
def test_a_faulty_server_is_one_fault(files, server, advice):
    assert advice in files.fault(gateway=gateway(server), seed="instructions: Hi.\ntools: [depot_a]\n")


def test_check_judges_the_local_entries_of_a_rules_list_at_once(files):
    seed = "instructions: Hi.\ntools: [track, depot_a]\nrules: {tool: [%s, depot_a], tier: 1, allow_untrusted: b}\n"
    files.load(gateway=gateway("{command: x}"), seed=seed % "track")
    assert "`credit` covers none" in files.fault(seed=(seed % "track, credit"))


def test_check_leaves_only_a_servers_names_for_later(files):
    rules = "rules: [{tool: depot_a, when: {b: 1}, tier: 3}, {category: depot, tier: 2}]\n"
    files.load(gateway=gateway("{command: x}"), seed=f"instructions: Hi.\ntools: [depot_a, 'dep*']\n{rules}")
    assert "no tool is called `dpot_a`" in files.fault(seed="instructions: Hi.\ntools: [dpot_a]\n")
    assert "never match" in files.faults(seed=f"instructions: Hi.\ntools: [track]\n{rules}")[0]


@pytest.mark.parametrize(
    ("tool", "advice"),
    [
        ("restart", "as in `depot_restart`"),
        ("refund", "credit, "),
        ("refund", "needs @tool"),
        ("web_serch", "Did you mean `web_search`?"),
        ("trakc", "Did you mean `track`?"),
    ],
)
def test_an_unknown_tool_gets_the_likely_fix(files, tool, advice):
    assert advice in files.fault(gateway=gateway("{command: x}"), seed=f"instructions: Hi.\ntools: [{tool}]\n")


def test_explain_says_that_a_server_has_not_listed_its_tools_yet(files, seedgate):
    files.write(gateway=gateway("{command: x}"))
    assert "once `seedgate run` has connected" in seedgate("explain", "post", "depot_a").err


def test_a_headers_token_and_a_key_in_the_address_are_secrets():
    server = McpServer(url="https://a.test/mcp?api_key=in-the-address", headers={"Authorization": "Bearer the-token"})
    assert {"the-token", "in-the-address"} <= set(server.secrets)
