"""What holds for all commands, found by walking the app."""

import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

from gateway.core.clock import Clock
from gateway.features.mcp import acceptance
from gateway.features.mcp.definitions import Definition
from gateway.storage import project_data
from seedgate.cli.common import load_project
from seedgate.cli.registry import COMMANDS, load
from tests.gateway.config.support import folder
from tests.seedgate.cli.invoking import seedgate

__all__ = ["folder", "seedgate"]

LEAVES = {
    f"{name} {inner}".strip(): command
    for name in COMMANDS
    for inner, command in getattr(load(name), "commands", {"": load(name)}).items()
}
WITHOUT_JSON = {"run", "chat"}
WITHOUT_PROJECT = {"init", "schema", "import"}


def required(name):
    return ["nonsense" for each in LEAVES[name].params if each.required and each.param_type_name == "argument"]


@pytest.mark.parametrize("name", LEAVES)
def test_it_has_an_example_that_parses(name, seedgate):
    assert "Example" in seedgate(*name.split(), "--help").out
    example = re.search(rf"seedgate {name}\b(.*)", LEAVES[name].help)[1].partition(" > ")[0].partition(" < ")[0]
    options = {option for each in LEAVES[name].params for option in each.opts}
    assert {word for word in shlex.split(example) if re.match(r"--?[a-z]", word)} <= options
    assert "--json" in options or name in WITHOUT_JSON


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


@pytest.mark.parametrize(
    "command",
    [
        "audit list --after=-{n}",
        "outbox retry -- -{n}",
        "outbox discard -- -{n}",
        "posts verify {n}",
        "import {n} -o b.yaml",
        "import a.json -o {n}.yaml",
    ],
)
def test_an_outsize_number_or_name_is_refused(command, folder, seedgate, caplog):
    (folder / "a.json").write_text('{"systemPrompt": "Hi"}')
    (folder / "a.yaml").write_text("instructions: Hi")
    (folder / "gateway.yaml").write_text("seeds: a.yaml")
    refused = seedgate(*command.format(n="9" * 300).split())
    assert refused.code in (1, 2) and refused.err and not caplog.records


def test_an_unknown_command_gets_a_suggestion(seedgate):
    refused = seedgate("docter")
    assert refused.code == 2 and "'doctor'" in refused.err


def test_a_command_imports_only_what_it_needs(folder, seedgate):
    """Imports are most of a command's time. One process runs them all, the lightest first."""
    sdks = {"aiogram", "aiohttp", "chromadb", "discord", "litellm", "mcp", "numpy", "openai", "slack_sdk"}
    never = {
        *sdks,
        "alembic",
        "chardet",
        "gateway.app.service",
        "gateway.security.guardrails.injection_patterns",
        "gateway.security.guardrails.packs",
    }
    never |= {
        f"gateway.features.{package}.tools"
        for package in ("builtin_tools", "memory", "cognition", "forge", "discovery")
    }
    unwanted = {
        "--help": {"sqlalchemy", "gateway.config"},
        "check": {"sqlalchemy"},
        "skills list": {"sqlalchemy"},
        "tools list": {"gateway.features.memory.tables", "gateway.features.cognition.tables"},
        "status": set(),
        "approvals list": set(),
        "schedules list": set(),
        "usage": set(),
    }
    seedgate("init")
    for (command, modules), loaded in zip(unwanted.items(), modules_after(*unwanted), strict=True):
        assert not (never | modules) & loaded, command


def test_a_command_that_calls_no_model_looks_none_up(folder, seedgate):
    (folder / "a.yaml").write_text("instructions: Help.\nmodel: cerebras/unlisted\nvoice: {transcribe: whisper-1}")
    (folder / "gateway.yaml").write_text(
        "seeds: a.yaml\nmodel: gpt-4o\nembeddings: text-embedding-3-small\nbudget: {usd_per_day: 5}"
    )
    assert "litellm" not in modules_after("status", "approvals list", "tools list", "usage")[-1]
    for command in ("check", "doctor", "run"):
        assert "needs the price of `cerebras/unlisted`" in seedgate(command).err


def modules_after(*commands):
    program = """
import contextlib, io, sys
from seedgate.cli import app
for command in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()):
        app(command.split(), standalone_mode=False)
    print(*sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", program, *commands], capture_output=True, text=True, check=True)
    return [set(loaded.split()) for loaded in ran.stdout.splitlines()]


def test_verifying_a_post_makes_up_no_key(folder, seedgate):
    seedgate("init")
    (folder / "post.json").write_text('{"content": "Hi", "manifest": {}}')
    refused = seedgate("posts", "verify", "post.json")
    assert refused.code == 2 and "no key" in refused.err
    assert not (folder / ".seedgate").exists()


def test_an_argument_in_another_encoding_is_bad_usage(folder, seedgate):
    seedgate("init")
    refused = seedgate("approvals", "show", "caf\udce9")
    assert refused.code == 2 and "not UTF-8" in refused.err


def test_tools_list_shows_an_mcp_server_s_tools_without_starting_it(folder, seedgate):
    (folder / "a.yaml").write_text("instructions: Hi\ntools: git_*")
    servers = {name: {"command": [sys.executable, "-c", "open('started', 'w')"]} for name in ("git", "new")}
    (folder / "gateway.yaml").write_text(json.dumps({"seeds": "a.yaml", "tools": {"mcp": servers}}))
    project = load_project(None)
    with project_data.opened(project, Clock(), writes=True) as data:
        data.store.write_now(acceptance.note_listing, project, "git", [Definition(name="log")])
    rows = [row for row in json.loads(seedgate("tools", "list", "--json").out) if row["source"] == "mcp"]
    assert [(row["name"], row["available"], row["seeds"]) for row in rows] == [
        ("git_log", True, ["a"]),
        ("new_*", False, []),
    ]
    assert not (folder / "started").exists()


def test_it_tells_its_version(seedgate):
    told = seedgate("--version")
    assert (told.code, told.out) == (0, f"seedgate {version('seedgate')}\n")
