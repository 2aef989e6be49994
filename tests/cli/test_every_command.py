"""What holds for all commands, found by walking the app."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gateway import storage
from gateway.basics.clock import Clock
from gateway.mcp import records
from gateway.mcp.definitions import Definition
from seedgate.cli.common import load_project
from seedgate.cli.registry import COMMANDS, load
from tests.cli.invoking import seedgate
from tests.config.support import folder

__all__ = ["folder", "seedgate"]

LEAVES = {
    f"{name} {inner}".strip(): command
    for name in COMMANDS
    for inner, command in getattr(load(name), "commands", {"": load(name)}).items()
}
WITHOUT_JSON = {"run", "chat"}
WITHOUT_PROJECT = {"init", "schema", "import"}
MANUAL = (Path(__file__).parents[2] / "docs/commands.md").read_text()
LISTED = re.findall(r"(?m)^\| (`[a-z].*?) \| ", MANUAL)


def required(name):
    return ["nonsense" for each in LEAVES[name].params if each.required and each.param_type_name == "argument"]


@pytest.mark.parametrize("name", LEAVES)
def test_it_has_an_example_that_parses_and_a_line_in_the_manual(name, seedgate):
    assert "Example" in seedgate(*name.split(), "--help").out
    example = (
        re.search(rf"seedgate {name}\b(.*)", LEAVES[name].epilog or LEAVES[name].help)[1]
        .partition(" > ")[0]
        .partition(" < ")[0]
    )
    options = {option for each in LEAVES[name].params for option in each.opts}
    assert {word for word in shlex.split(example) if re.match(r"--?[a-z]", word)} <= options
    assert "--json" in options or name in WITHOUT_JSON
    group, _, last = name.partition(" ")
    assert any(f"`{group}" in cell and last in cell for cell in LISTED)


@pytest.mark.parametrize("name", sorted(LEAVES.keys() - WITHOUT_PROJECT))
def test_a_missing_config_is_bad_usage(name, folder, seedgate):
    refused = seedgate(*name.split(), *required(name), "-c", "missing.yaml")
    assert refused.code == 2 and refused.err and not refused.out


@pytest.mark.parametrize("name", sorted(LEAVES.keys() - WITHOUT_JSON - {"init", "doctor"}))
def test_nonsense_gets_a_refusal_or_one_json_value_and_never_a_traceback(name, folder, seedgate, caplog):
    (folder / "a.yaml").write_text("instructions: Hi")
    (folder / "gateway.yaml").write_text("seeds: a.yaml\nmodel: local\nembeddings: off")
    result = seedgate(*name.split(), *required(name), "--json")
    assert not [record for record in caplog.records if record.exc_info]
    if result.code:
        assert result.code in (1, 2) and result.err
    if result.out or not result.code:
        json.loads(result.out)


def test_an_unknown_command_gets_a_suggestion(seedgate):
    refused = seedgate("docter")
    assert refused.code == 2 and "'doctor'" in refused.err


def test_everyday_commands_import_nothing_heavy(folder, seedgate):
    seedgate("init")
    program = """
import sys
from seedgate.cli import app
for words in (["check"], ["status"], ["approvals", "list"]):
    app(words, standalone_mode=False)
print(*sys.modules)
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    heavy = {"aiogram", "aiohttp", "chromadb", "discord", "litellm", "mcp", "numpy", "openai", "slack_sdk"}
    assert not {*heavy, "seedgate.cli.chat"} & set(output.splitlines()[-1].split())


def test_an_argument_in_another_encoding_is_bad_usage(folder, seedgate):
    seedgate("init")
    refused = seedgate("approvals", "show", "caf\udce9")
    assert refused.code == 2 and "not UTF-8" in refused.err


def test_tools_list_shows_an_mcp_server_s_tools_without_starting_it(folder, seedgate):
    (folder / "a.yaml").write_text("instructions: Hi\ntools: git_*")
    servers = {name: {"command": [sys.executable, "-c", "open('started', 'w')"]} for name in ("git", "new")}
    (folder / "gateway.yaml").write_text(json.dumps({"seeds": "a.yaml", "tools": {"mcp": servers}}))
    project = load_project(None)
    with storage.opened(project, Clock(), writes=True) as data:
        data.store.write_now(records.note_listing, project, "git", [Definition(name="log")])
    rows = [row for row in json.loads(seedgate("tools", "list", "--json").out) if row["source"] == "mcp"]
    assert [(row["name"], row["available"], row["seeds"]) for row in rows] == [
        ("git_log", True, ["a"]),
        ("new_*", False, []),
    ]
    assert not (folder / "started").exists()
