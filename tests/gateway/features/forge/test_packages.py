"""Exporting and importing."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from yamlcore import CoreLoader

from gateway.core.errors import ActionError, ConfigError
from gateway.core.secrets import Secrets
from gateway.core.yaml_text import dump_yaml
from gateway.features.forge.packages import BadPackage, read_package
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import LOOK, PERSIST, SHOUT, compose, sandbox, verdict

PACKAGE = """\
schemaVersion: agentos.emergent-tool.v1
packageType: emergent-tool
exportedAt: 2026-04-01T09:00:00.000Z
tool:
  originalToolId: emergent_1_abcdef
  originalTier: shared
  name: on
  description: no
  implementation:
    mode: sandbox
    allowlist: []
    sourcePersisted: true
    redactedAtRest: false
    code: |
      const run = () => 1;
  judgeVerdicts: [{approved: true}]
"""
TEXTS = st.text() | st.sampled_from(["no", "1e3", "0o7", "012", "~", "2026-01-01", "<<", "a\n  b \n", "1_0", "="])
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda items: st.lists(items) | st.dictionaries(TEXTS, items),
    max_leaves=8,
)


def read(tmp_path, data):
    (path := tmp_path / "package").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_package(path, Secrets())


@given(VALUES)
def test_what_is_written_reads_the_same_in_both_versions_of_yaml(value):
    assert yaml.load(dump_yaml(value), CoreLoader) == yaml.safe_load(dump_yaml(value)) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [PACKAGE, PACKAGE.replace("\n", "\r\n"), json.dumps(yaml.load(PACKAGE, CoreLoader), indent="\t")]
)
def test_a_package_is_read_as_editors_save_it(tmp_path, text, encoding):
    definition, origin = read(tmp_path, text.encode(encoding))
    assert (definition.name, definition.description) == ("on", "no")
    assert definition.implementation.code == "const run = () => 1;\n"
    assert "emergent_1_abcdef" in origin and "shared" in origin


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "not a package"),
        ("{", "not valid JSON"),
        ("a: [", "not valid YAML on line 1"),
        ("a: 1\na: 2", "line 2: found duplicate key"),
        ("a: !!python/name:os.system", "constructor for the tag"),
        ("a: &a [*a]", "too deeply nested"),
        ("a: &a [" + "x" * 100_000 + "]\nb: [" + "*a, " * 100 + "]", "too large"),
        (b"\x89PNG\xff\xfe", "not UTF-8"),
        (" " * 2**20 + PACKAGE, "larger than 1 MB"),
        (PACKAGE.replace(".v1", ".v2"), "`schemaVersion` is `agentos.emergent-tool.v2`"),
        (PACKAGE.replace("packageType", "kind"), "`packageType` is missing"),
        (PACKAGE.replace("const run = () => 1;", ""), "holds no source"),
        (PACKAGE.replace("name: on", "name: a b"), "name: String should match"),
        (PACKAGE.replace("[]", "[child_process]"), "allowlist"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_bad_package_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(BadPackage, match=cause):
        read(tmp_path, data)


async def test_an_import_is_tested_and_judged_again(site, smiths):
    desk, neighbour = await smiths.desk(emergent=PERSIST), await smiths.desk("neighbour", emergent=PERSIST)
    await smiths.desk("forgetful")
    await site.start()
    await smiths.turn(
        desk.room, sandbox("shout", testCases=[{"input": {"word": "a"}, "expectedOutput": {"text": "A"}}])
    )
    file, broken = site.folder / "shout.json", site.folder / "broken.json"
    await smiths.cli("export", "shout", "--output", str(file))
    assert json.loads(file.read_text())["tool"]["implementation"]["code"] == SHOUT
    broken.write_text(file.read_text().replace("toUpperCase", "trim"))

    smiths.answers = [verdict(False)]
    refusals = [(broken, "neighbour", "Test case 1"), (file, "forgetful", "persist_"), (file, "neighbour", "judge")]
    for path, seed, why in refusals:
        with pytest.raises(ActionError, match=why):
            await smiths.cli("import", str(path), "--seed", seed)
    assert await smiths.cli("list", "--tier", "agent") == []

    row = await smiths.cli("import", str(file), "--seed", "neighbour")
    assert row["id"].startswith("emergent_import_") and (row["scope"], row["uses"]) == ("agent", 0)
    assert "FIG" in (await smiths.results(neighbour.room, ToolCall("shout", {"word": "fig"})))[0]
    with pytest.raises(ActionError, match="already"):
        await smiths.cli("import", str(file), "--seed", "neighbour")
    with pytest.raises(ActionError, match="Several tools"):
        await smiths.cli("inspect", "shout")


async def test_an_export_says_what_will_not_travel(site, smiths, monkeypatch):
    desk = await smiths.desk()
    await smiths.desk("bare", tools=[])
    await site.start()
    monkeypatch.chdir(site.folder)
    await smiths.turn(
        desk.room, sandbox("shout"), compose("t", LOOK, {"tool": "add_note", "input": {"text": "a $prev"}})
    )
    assert "was not stored" in (await smiths.cli("export", "shout"))["warnings"][0]
    assert "inside a text" in (await smiths.cli("export", "t"))["warnings"][0]
    with pytest.raises(ConfigError, match="holds no source"):
        await smiths.cli("import", "shout.emergent-tool.yaml", "--seed", "bare")
    with pytest.raises(ActionError, match="does not have"):
        await smiths.cli("import", "t.emergent-tool.yaml", "--seed", "bare")
