"""The manual's examples work, and its links lead somewhere.

An example may be a fragment. It is tried in the project below, which defines what the pages refer to. If a new example
names another account, person, group, tool or file, add that here.
"""

import ast
import contextlib
import inspect
import json
import os
import re
import shlex

import pytest
import typer
import yaml
from pydantic import create_model

from channels.slack.examining import OTHER_SCOPES, VITAL_SCOPES
from docs import generate
from gateway.config.gateway_file import GatewayFile
from gateway.features.registry import load
from gateway.llm.client.sdk import litellm
from seedgate.cli import app
from tests import fakes
from tests.gateway.config.support import folder
from tests.harness import shop
from tests.manual import FENCED, PAGES, ROOT, examples, prose, put, read
from tests.seedgate.cli.invoking import seedgate

__all__ = ["folder", "seedgate"]

GATEWAY = yaml.safe_load("""
tools: {modules: [tools.py], workspace: files}
accounts:
  work: {platform: slack, token: xoxb-work, app_token: xapp-work}
  slack: {token: xoxb-slack, app_token: xapp-slack}
  discord: {token: made-up}
  telegram: {token: "12:made-up"}
people:
  ana: work:user:U012AB
  ravi: work:user:U0777
  mei: work:user:U0888
reviewers:
  finance: {channels: [work:C0FINANCE], approvers: [ana, ravi]}
  managers: {channels: [work:C0MANAGERS], approvers: [ana, ravi]}
""")
SEED = {"instructions": "Help.", "tools": ["lookup_order", "refund", "delete"], "reviewers": "finance"}
FILES = {
    "tools.py": "from tests.harness.shop import delete, lookup_order, refund",
    "seeds/legal.yaml": "{instructions: Know the law., reviewers: finance}",
    "souls/sam/SOUL.md": "I have heard it all.",
    "docs/returns.md": "Thirty days.",
    "files/notes.txt": "",
}
VARIABLES = {
    "SLACK_BOT_TOKEN": "xoxb-made-up",
    "SLACK_APP_TOKEN": "xapp-made-up",
    "TELEGRAM_BOT_TOKEN": "12:made-up",
    "DATABASE_URL": "postgresql://127.0.0.1/seedgate",
}

(MANIFEST,) = (example for example in examples("yaml", pages=["slack"]) if "oauth_config" in example.text)
# These need more than a project. Their tests are in test_recipes.py, channels/test_example_adapter.py and below.
RUN_ELSEWHERE = {"recipes", "adapters", "audit"}


@pytest.fixture
def project(folder, monkeypatch):
    """Writes the project, with some of its keys replaced, and loads it."""
    for name, text in FILES.items():
        put(folder, name, text)

    def write(gateway=None, seed=None):
        written = {"gateway.yaml": GATEWAY | (gateway or {}), "seeds/support.yaml": SEED | (seed or {})}
        for name, keys in written.items():
            put(folder, name, text := yaml.safe_dump(keys))
            for variable in re.findall(r"\$\{(\w+)\}", text):
                monkeypatch.setenv(variable, VARIABLES.get(variable, "a-made-up-secret-value"))
        return load(folder / "gateway.yaml")

    return write


def others(language):
    return [each for each in examples(language) if each.page not in RUN_ELSEWHERE and each != MANIFEST]


def fits_the_gateways_file(example, keys):
    if example.file:
        return example.file == "gateway.yaml"
    return keys.keys() <= GatewayFile.model_fields.keys() and not isinstance(keys.get("tools"), list)


@pytest.mark.parametrize("example", others("yaml"), ids=str)
def test_a_yaml_example_loads(example, project, folder, seedgate):
    keys = yaml.safe_load(example.text)
    if "steps" in keys:
        project()
        put(folder, example.file, example.text)
        assert seedgate("test").code == 0
        return
    if "bind" in keys:  # it names arguments of the page's own tools
        (tools,) = (each for each in examples("python", pages=[example.page]) if each.file == "tools.py")
        put(folder, "bound.py", tools.text)
        project(gateway={"tools": {"modules": ["bound.py"]}}, seed=keys)
        return
    if not fits_the_gateways_file(example, keys):
        project(seed=keys)
        return
    for section in keys.keys() & {"accounts", "people", "reviewers", "tools"}:
        keys[section] = GATEWAY[section] | keys[section]
    project(gateway=keys)


@pytest.mark.parametrize("example", examples("json"), ids=str)
def test_a_json_example_parses(example):
    assert json.loads(example.text)


async def run(example, **names):
    program = compile(example.text, str(example), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(ended := eval(program, {"__name__": "example", **names})):
        await ended


@pytest.fixture
async def provider(folder, monkeypatch):
    """The only provider that has a key. It calls `lookup_order` where it can."""

    def behaviour(request):
        can_call = "lookup_order" in request.tools and not request.tool_results
        return fakes.ToolCall("lookup_order", {"order": 17}) if can_call else "APPROVED"

    litellm()
    async with fakes.Model() as model:
        model.behaviour = behaviour
        reach = {"OPENAI_API_KEY": model.token, "OPENAI_BASE_URL": model.api_url, "OPENAI_API_BASE": model.api_url}
        monkeypatch.setattr(os, "environ", {**os.environ, **reach})  # a copy, since a Gateway adds to it
        yield model
    assert not model.violations and not model.errors


@pytest.mark.parametrize("example", others("python"), ids=str)
async def test_a_python_example_runs(example, project, provider):
    async def ask(request):
        return True

    in_the_console = {"finance": {"channels": "web:inbox", "approvers": "web:user:operator"}}
    project(gateway={"http": "off", "accounts": None, "people": None, "reviewers": in_the_console})
    await run(example, lookup_order=shop.lookup_order, refund=shop.refund, ask=ask)


async def test_the_audit_pages_programs_verify_what_the_commands_write(site, seedgate, monkeypatch, capsys):
    desk = await site.desk("telegram")
    await site.start()
    await (await site.ask(desk.room, "ana")).answered()
    await site.settle()
    monkeypatch.chdir(site.folder)
    head = site.cli("audit", "head")
    site.cli("audit", "export", "chain.jsonl")
    put(site.folder, "answers.json", json.dumps(site.cli("audit", "list", "--action", "answer")))
    put(site.folder, "secret.txt", seedgate("audit", "secret").out)
    monkeypatch.setattr("sys.argv", ["verify.py", "chain.jsonl", head["public_key"]])
    for example in examples("python", pages=["audit"]):
        await run(example)
    printed = capsys.readouterr().out.split()
    assert head["hash"] in printed and printed[-1] == "True"


def arguments_in(line):
    """What follows `seedgate`, up to a pipe, a redirection or a comment."""
    found = re.search(r"(?:^|[\s/])seedgate ([a-z-].*)", line.partition("#")[0])
    return found and shlex.split(re.split(r" [|<>&]", found[1])[0])


def parse(arguments):
    """As the command line does, but without running anything."""
    command = typer.main.get_command(app)
    context = typer.Context(command)
    while arguments and hasattr(command, "get_command") and arguments[0][0].islower():
        command, arguments = command.get_command(context, name := arguments[0]), arguments[1:]
        assert command, f"there is no command `{name}`"
    if arguments or not hasattr(command, "get_command"):
        with contextlib.suppress(typer.Exit):  # an option such as --version answers while it is parsed
            command.make_context("seedgate", arguments)


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_parse(page, folder):
    for example in examples("sh", "console", "", pages=[page]):
        for arguments in filter(None, map(arguments_in, example.text.splitlines())):
            parse(arguments)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_prose_exist_with_their_options(page, folder):
    """A sentence may leave out an argument or an option's value, or put a placeholder in its place."""
    mentioned = set(re.findall(r"`(seedgate [^`]*)`", prose(page))) - {"seedgate audit chain"}  # which is a salt
    for arguments in filter(None, map(arguments_in, mentioned)):
        try:
            parse([word.strip("[]") for word in arguments])
        except typer.TyperException as error:
            assert isinstance(error, typer.BadParameter) or "requires an argument" in str(error), arguments


def test_explain_prints_what_the_approvals_page_shows(project, seedgate):
    project(seed=yaml.safe_load(examples("yaml", pages=["approvals"])[0].text))
    command, _, shown = examples("console", pages=["approvals"])[0].text.partition("\n")
    assert seedgate(*arguments_in(command)).out == shown


def test_the_slack_manifest_asks_for_the_scopes_that_the_adapter_uses():
    assert set(yaml.safe_load(MANIFEST.text)["oauth_config"]["scopes"]["bot"]) == {*VITAL_SCOPES, *OTHER_SCOPES}


def test_the_generated_files_are_current():
    stale = [path for path, text in generate.generated().items() if (ROOT / path).read_text(encoding="utf-8") != text]
    assert not stale, "run `python -m docs.generate`, as `make docs` does"


def test_a_setting_without_a_description_is_refused():
    with pytest.raises(LookupError, match=r"Undescribed\.colour has no description"):
        list(generate.Settings().file("Title", create_model("Undescribed", colour=str)))


def anchors(file):
    """As GitHub makes them: a heading that is repeated gets a number."""
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", file.read_text(encoding="utf-8")).lower(), re.M)
    names = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
    return {f"{name}-{number}" if number else name for name in names for number in range(names.count(name))}


def test_the_readme_lists_every_page():
    assert [
        page for page in PAGES if page != "README" and f"({PAGES[page].relative_to(ROOT)})" not in read("README")
    ] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page))):
        file = PAGES[page].parent / target if target else PAGES[page]
        assert file.exists(), target
        if heading:
            assert heading in anchors(file)
