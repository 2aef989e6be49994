"""`init` at a terminal."""

import sys
from pathlib import Path

import pytest
import typer

from gateway.app.scenarios.files import read_scenarios
from gateway.core.errors import ConfigError
from gateway.features.registry import load
from gateway.llm.client.choice import PROVIDER_MODELS
from seedgate.cli.serve import loader
from tests.gateway.config.support import TOKEN, folder
from tests.seedgate.cli.invoking import seedgate

__all__ = ["folder", "seedgate"]


@pytest.fixture
def typing(monkeypatch, seedgate):
    """Runs `init` with these answers, and notes which of them were hidden."""
    for variable in PROVIDER_MODELS:
        monkeypatch.delenv(variable, raising=False)

    def init(*answers, flags=()):
        left, hidden = list(answers), []

        def prompt(question, default, hide_input=False, **_):
            hidden.extend(left[:hide_input])
            return left.pop(0) or default

        monkeypatch.setattr(typer, "prompt", prompt)
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        result = seedgate("init", *flags)
        result.hidden = hidden
        assert not left
        return result

    return init


def test_the_answers_make_a_project_and_the_tokens_go_to_a_private_file(folder, typing):
    result = typing("opnai", "OpenAI", "sk-made-up", "telegram, slack", "a b", TOKEN, "", "Mars", "Europe/Berlin")
    project = load(folder / "gateway.yaml")
    assert (project.settings.model.name, project.settings.timezone) == (
        PROVIDER_MODELS["OPENAI_API_KEY"],
        "Europe/Berlin",
    )
    assert list(project.accounts) == ["telegram"] and result.hidden == ["sk-made-up", "a b", TOKEN, ""]
    assert [file.name for file in folder.rglob("*") if file.is_file() and TOKEN in file.read_text("latin-1")] == [
        ".env"
    ]
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600 and ".env" in (folder / ".gitignore").read_text()
    assert TOKEN not in result.out + result.err


def test_only_secrets_are_hidden_and_a_password_may_hold_anything(folder, typing):
    password = r"""it's a #"pass" \' ${word}"""
    assert typing("", "matrix", "https://example.org", "@sam:example.org", password, "").hidden == [password]
    settings = load(folder / "gateway.yaml").accounts["matrix"].settings
    assert (settings.user, settings.password.get_secret_value()) == ("@sam:example.org", password)


def test_an_existing_env_file_is_used_and_left_alone(folder, typing):
    (folder / ".env").write_text(mine := f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
    assert "Add DISCORD_BOT_TOKEN to it" in typing("", "telegram discord", "").out
    assert (folder / ".env").read_text() == mine and list(load(folder / "gateway.yaml").accounts) == ["telegram"]


def test_nothing_is_asked_with_yes_or_where_a_file_is_in_the_way(folder, typing):
    assert typing(flags=["--yes"]).code == 0 and not (folder / ".env").exists()
    assert typing().code == 1


def test_a_new_folder_is_kept_out_of_git_and_pointed_to(folder, seedgate, monkeypatch):
    assert "`cd 'my team'`" in seedgate("init", "my team").out
    assert (folder / "my team" / ".gitignore").read_text().split() == [".env", ".seedgate/"]
    assert "one in my team/" in seedgate("check").err
    monkeypatch.chdir(folder / "my team" / "seeds")
    assert "one in ../" in seedgate("check").err
    (scenario,) = read_scenarios(load(folder / "my team" / "gateway.yaml"), [Path("lookup-runs")])
    assert scenario.name == "lookup-runs"


def test_the_bundled_seeds_are_not_served_beside_a_misnamed_file(folder):
    (folder / "gateway.yml").touch()
    with pytest.raises(ConfigError, match=r"Rename gateway\.yml"):
        loader(None)()
