"""The JSON Schemas of the two files."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from gateway.config.json_schema import FILES, schema_of, schema_text
from tests.gateway.config.support import folder
from tests.manual import ROOT
from tests.seedgate.cli.invoking import seedgate

__all__ = ["folder", "seedgate"]

VALIDATORS = {kind: Draft7Validator(schema_of(kind)) for kind in FILES}


def faults(kind, text):
    """An example may leave out a seed's `instructions`."""
    written = ({"instructions": "Hi"} if kind == "seed" else {}) | yaml.safe_load(text)
    as_json = json.loads(json.dumps(written, default=str))
    return [f"{error.json_path}: {error.message}" for error in VALIDATORS[kind].iter_errors(as_json)]


def examples():
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))):
        for number, text in enumerate(re.findall(r"(?ms)^```yaml\n(.*?)^```", page.read_text()), 1):
            yield pytest.param(text, id=f"{page.stem}-{number}")


@pytest.mark.parametrize("kind", FILES)
def test_the_committed_copy_is_current(kind, seedgate):
    committed = (ROOT / f"schemas/{kind}.schema.json").read_text()
    is_current = committed == schema_text(kind) == seedgate("schema", kind).out
    assert is_current, f"run: seedgate schema {kind} > schemas/{kind}.schema.json"
    Draft7Validator.check_schema(json.loads(committed))


@pytest.mark.parametrize("text", list(examples()))
def test_every_example_in_the_docs_is_accepted(text):
    """One example may show keys of both files. One with `steps` is a scenario, and any other is no config."""
    written = yaml.safe_load(text)
    known = {key for model in FILES.values() for key in model.model_fields}
    if isinstance(written, dict) and written.keys() & known and "steps" not in written:
        for key, value in written.items():
            assert not all(found := [faults(kind, yaml.safe_dump({key: value})) for kind in FILES]), found


def test_init_points_each_file_to_a_schema_that_accepts_it(folder, seedgate):
    assert seedgate("init").code == 0
    seeds = list(folder.glob("seeds/*.yaml"))
    assert seeds
    for file in (folder / "gateway.yaml", *seeds):
        schema = file.parent / re.match(r"# yaml-language-server: \$schema=(.*)", file.read_text())[1]
        validator, written = Draft7Validator(json.loads(schema.read_text())), yaml.safe_load(file.read_text())
        assert written and validator.is_valid(written) and not validator.is_valid(written | {"misspelt": 1})


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("gateway", "{http: off, embeddings: 'OFF', alerts: 'work:C1', seeds: seeds, model: local, budget: }"),
        ("gateway", "http: {port: '${PORT:-80}'}\nshutdown_grace: 5\npeople: {7: {work: {user: 501}}}"),
        ("gateway", "accounts: {work: {platform: Slack, token: 1, app_token: b}, telegram: {token: '${T}'}}"),
        ("gateway", "accounts: {slack: {platform: discord, token: a}, other: {platform: corkboard, any: key}}"),
        ("seed", "{security: Strict, memory: on, discovery: auto, learning: frozen, cognition: full, stream: 'no'}"),
        ("seed", "rules: {tool: refund, tier: deny, when: {amount: {gte: '50'}, city: Oslo, n: {in: 3}}}"),
        ("seed", "channels: [telegram:-100200, {address: 'work:dm', allow: everyone}]"),
    ],
)
def test_values_are_accepted_as_people_write_them(kind, text):
    assert not faults(kind, text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("gateway", "modle: local"),
        ("gateway", "http: {prot: 80}"),
        ("gateway", "http: {port: 70000}"),
        ("gateway", "accounts: {telegram: {token: a, app_token: b}}"),
        ("gateway", "accounts: {work: {platform: slack, token: a, apptoken: b}}"),
        ("gateway", "tools: {mcp: {github: {comand: gh}}}"),
        ("seed", "security: stritc"),
        ("seed", "rules: [{tool: refund, tier: 4}]"),
        ("seed", "rules: [{tier: 3, when: {amount: {gtee: 5}}}]"),
        ("seed", "channels: [{address: 'work:dm', alow: ana}]"),
    ],
)
def test_a_misspelt_key_or_value_is_rejected(kind, text):
    assert faults(kind, text)
