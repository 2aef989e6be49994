"""The manual's examples work, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from gateway.catalogue import load
from gateway.config.gateway_file import GatewayFile, Group
from gateway.config.seed_file import Binding, SeedFile
from gateway.guard.rules import Rule

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


@pytest.fixture
def project(tmp_path, monkeypatch):
    tokens = {
        "SLACK_BOT_TOKEN": "xoxb-12345678",
        "SLACK_APP_TOKEN": "xapp-12345678",
        "TELEGRAM_BOT_TOKEN": "12:abcdefgh",
    }
    for name, token in tokens.items():
        monkeypatch.setenv(name, token)

    def write(gateway, seed, tools):
        (tmp_path / "seeds").mkdir()
        for name, text in {"gateway.yaml": gateway, "seeds/support.yaml": seed, "tools.py": tools}.items():
            (tmp_path / name).write_text(text)
        return load(tmp_path / "gateway.yaml")

    return write


def test_the_readmes_project_has_no_faults(project):
    loaded = project(*blocks("README.md", "yaml"), *blocks("README.md", "python"))
    assert list(loaded.seeds["support"].tools) == ["refund"]
    assert not loaded.warnings


def test_the_configuration_pages_project_has_no_faults_with_the_tools_page(project):
    loaded = project(*blocks("docs/configuration.md", "yaml"), *blocks("docs/tools.md", "python"))
    assert loaded.seeds["support"].tools["refund"].describe({"order": 1, "amount": 5}) == "Refund $5.00 on order 1"


@pytest.mark.parametrize("model", [GatewayFile, SeedFile, Binding, Group, Rule])
def test_every_key_is_documented(model):
    text = "".join(page.read_text() for page in PAGES)
    assert [key for key in model.model_fields if not re.search(rf"^\|[^|]*`{key}[`.]", text, re.M)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", file.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
