"""`init`, `check` and the bundled project."""

import io
import json
import sys

import pytest

from seedgate.cli.output import say
from seedgate.starter import load_bundled
from tests.gateway.config.support import GATEWAY, SEED, TOKEN, files, folder
from tests.seedgate.cli.invoking import seedgate

__all__ = ["files", "folder", "seedgate"]

TOKENS = {
    "TELEGRAM_BOT_TOKEN": TOKEN,
    "SLACK_BOT_TOKEN": "xoxb-made-up",
    "SLACK_APP_TOKEN": "xapp-made-up",
    "DISCORD_BOT_TOKEN": "made.up.too",
}


def test_what_init_writes_passes_check(folder, seedgate):
    assert "new/gateway.yaml" in json.loads(seedgate("init", "new", "--json").out)
    checked = seedgate("check", "-c", "new/gateway.yaml")
    assert (checked.code, checked.err) == (
        0,
        "",
    ) and "digest, support. Accounts: none." in checked.out


def test_init_switches_on_the_accounts_whose_tokens_are_set_and_writes_no_token(folder, seedgate):
    (folder / ".env").write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
    seedgate("init")
    assert "Accounts: telegram." in seedgate("check").out
    assert TOKEN not in (folder / "gateway.yaml").read_text()


def test_init_writes_nothing_if_one_file_is_in_the_way(folder, seedgate):
    (folder / "tools.py").write_text("mine")
    refused = seedgate("init")
    assert refused.code == 1 and "tools.py would be overwritten" in refused.err
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("tools.py", "mine")]


def test_init_says_where_it_cannot_write(folder, seedgate):
    (folder / "taken").touch()
    refused = seedgate("init", "taken")
    assert refused.code == 1 and "taken cannot be written" in refused.err


def test_check_without_a_project_points_to_init(folder, seedgate):
    refused = seedgate("check")
    assert refused.code == 2 and "seedgate init" in refused.err


def test_check_lists_faults_for_people_and_for_programs(files, seedgate):
    files.write(gateway=GATEWAY + "timezone: Mars", seed=SEED + "steam: true")
    refused = seedgate("check", "--json")
    assert refused.code == 2 and len(refused.err.splitlines()) == 2
    assert json.loads(refused.out) == {"ok": False, "faults": refused.err.splitlines(), "warnings": []}


def test_check_warns_passes_and_leaves_no_data(files, seedgate):
    files.write(seed=SEED + "security: strict\nstream: true")
    checked = seedgate("check")
    assert checked.code == 0 and checked.err.startswith("warning: seeds/post.yaml:4: stream: ")
    assert not (files.folder / ".seedgate").exists()


@pytest.mark.parametrize(
    ("variables", "accounts"),
    [((), []), (["DISCORD_BOT_TOKEN"], ["discord"]), (TOKENS, ["telegram", "slack", "discord"])],
)
def test_the_bundled_project_serves_each_platform_whose_tokens_are_set(folder, monkeypatch, variables, accounts):
    for name in variables:
        monkeypatch.setenv(name, TOKENS[name])
    project = load_bundled()
    bound = [str(binding.address) for binding in project.seeds["support"].settings.channels]
    assert list(project.accounts) == accounts and not project.warnings
    assert bound == [f"{account}:{chat}" for account in accounts for chat in ("dm", "*")]
    assert project.settings.data_dir.resolve() == folder / ".seedgate"


def test_half_of_a_platform_s_tokens_is_pointed_out(folder, monkeypatch, caplog):
    monkeypatch.setenv("SLACK_BOT_TOKEN", TOKENS["SLACK_BOT_TOKEN"])
    assert not load_bundled().accounts and "SLACK_APP_TOKEN is not set" in caplog.text


def test_loading_the_bundled_project_again_touches_no_file_and_mends_a_damaged_one(folder):
    first = load_bundled()
    stamp = first.path.stat().st_mtime_ns
    (first.path.parent / "seeds/support.yaml").write_bytes(b"\xff")
    assert load_bundled().digest == first.digest and first.path.stat().st_mtime_ns == stamp


def test_a_terminal_that_knows_only_ascii_gets_escapes(monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    say("Zoë")
    assert terminal.buffer.getvalue() == b"Zo\\xeb\n"
