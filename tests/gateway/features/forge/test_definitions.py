"""What a model may write: definitions, references, schemas and expected outputs."""

import json

import pytest
from pydantic import ValidationError

from gateway.config.emergent import Emergent
from gateway.core.tool.signature import BadArguments
from gateway.features.forge.cache import Sources
from gateway.features.forge.definition import Definition
from gateway.features.forge.references import Absent, Known, NeedsSkippedStep, needs_substitution
from gateway.features.forge.schemas import output_faults, schema_fault
from gateway.features.forge.validation import same
from gateway.security.guard.levels import Permissions

KNOWN = Known({"city": "Oslo", "tags": ["a", "b"], "sly": "$prev", "x-id": 7}, [{"output": 1, "n": 2}, {"n": 3}])


def composed(*steps, **more):
    return Definition.read({"name": "t", "implementation": {"mode": "compose", "steps": steps}, **more})


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("$input", KNOWN.input),
        ("$input.tags", ["a", "b"]),
        ("$input.tags.1", "b"),
        ("$input.tags[0]", "a"),
        ("$input.x-id", 7),
        ("$prev", {"n": 3}),
        ("$prev.output", {"n": 3}),
        ("$prev.output.n", 3),
        ("$steps[0].output", 1),
        ("$steps[1].n", 3),
        ("In $input.city-ish, $prev. ($input.nothing)", 'In Oslo-ish, {"n": 3}. ()'),
        ("$inputs cost $5 or $x", "$inputs cost $5 or $x"),
        ("say $input.sly", "say $prev"),
        ({"deep": ["$input.city", "$input.nothing"], "gone": "$input.nothing"}, {"deep": ["Oslo", None]}),
    ],
)
def test_references(written, filled):
    assert KNOWN.fill({"value": written}) == {"value": filled}


def test_prev_is_null_at_first_and_a_skipped_step_has_no_output():
    assert Known({}, []).fill({"value": "$prev"}) == {"value": None}
    with pytest.raises(NeedsSkippedStep):
        Known({}, [Absent.SKIPPED]).fill({"value": "$prev.n"})


def test_only_a_reference_in_text_or_a_list_is_beyond_agentos():
    values = ["$prev", {"a": "$prev"}, "$5", "a $prev", ["$prev"]]
    assert list(map(needs_substitution, values)) == [False, False, False, True, True]


def test_both_spellings_of_a_step_are_read_and_one_is_written():
    steps = [{"tool": "a", "input": {"x": None}}, {"tool": "a"}, {"name": "a", "tool": "b", "inputMapping": {"y": 1}}]
    assert composed(*steps).written()["implementation"]["steps"] == [
        {"name": "a", "tool": "a", "inputMapping": {"x": None}},
        {"name": "a_2", "tool": "a", "inputMapping": {}},
        {"name": "a_3", "tool": "b", "inputMapping": {"y": 1}},
    ]


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ([], "at least 1"),
        ([{"tool": "a"}] * 21, "at most 20"),
        ([{"tool": "a", "condition": "$prev"}], "condition"),
        ([{"tool": "a", "input": {"x": "$steps[0]"}}], "has not run"),
        ([{"tool": "a", "input": {"x": "$prev " * 51}}], "50 references"),
        ([{"tool": "forge_tool"}], "cannot forge"),
    ],
)
def test_faulty_steps(steps, fault):
    with pytest.raises(BadArguments, match=fault):
        composed(*steps)


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ({"type": "banana"}, "not a valid JSON Schema"),
        ({"type": "string"}, 'must be "object"'),
        ({"properties": {"a": {"patternProperties": {"(a+)+$": {}}}}}, "patternProperties"),
        ({"description": "x" * 10_000}, "longer than"),
    ],
)
def test_faulty_schemas(schema, fault):
    assert fault in schema_fault(composed({"tool": "a"}, inputSchema=schema))


async def test_a_schema_that_would_take_for_ever_fails_the_check():
    levels = {f"n{level}": {"allOf": [{"$ref": f"#/$defs/n{level + 1}"}] * 2} for level in range(50)}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/$defs/n0", "$defs": levels | {"n50": {}}}
    definition = composed({"tool": "a"}, outputSchema=schema)
    assert not schema_fault(definition)
    assert "cannot be applied" in (await output_faults(definition, 1))[0]


def test_outputs_are_compared_as_json():
    assert same({"a": [1, 0.1 + 0.2], "b": None}, {"b": None, "a": [1.0, 0.3]})
    assert not any((same(True, 1), same("1", 1), same({"a": 1, "b": 2}, {"a": 1}), same([1], [1, 1])))


@pytest.mark.parametrize(
    "arguments",
    [
        '{"name": "t", "implementation": {"mode": "sandbox", "code": "whelk"}}',
        '{"name": "t", "implementation": {"mode": "sandbox", "code": "whelk',
        '{"name": "t", "code": "whelk"}',
        '{"name": "t", "implementation": "{\\"code\\": \\"whelk\\"}"}',
        '{"name": "t", "implementation": {"mode": "whelk"}}',
        '{"name": "t", "implementation": {"mode": "compose", "steps": [{"tool": "a"}], "code": "whelk"}}',
        '{"name": "t", "implementation": "whelk", "implementation": {"mode": "compose", "steps": [{"tool": "a"}]}}',
        '["whelk"]',
    ],
)
def test_no_call_keeps_its_code_however_it_is_malformed(arguments):
    assert "whelk" not in Sources().conceal("here", arguments)


def test_a_hash_stands_for_code_only_in_the_conversation_that_sent_it():
    sources = Sources()
    hidden = sources.conceal("here", json.dumps({"name": "t", "implementation": {"mode": "sandbox", "code": "whelk"}}))
    assert "whelk" in sources.reveal("here", hidden)
    assert sources.reveal("there", hidden) == hidden


@pytest.mark.parametrize("host", ["*.example.com", "https://example.com", "example.com:443", "example.com/api"])
def test_the_domain_list_takes_exact_hosts(host):
    with pytest.raises(ValidationError, match="exact name"):
        Emergent(fetch_domain_allowlist=[host])


def test_an_api_that_can_reach_nothing_is_warned_of():
    settings = Emergent(allowed_sandbox_apis=["FETCH", "fs.readfile"])
    assert len(list(settings.idle_settings(Permissions(network=False, files="none"), has_workspace=False))) == 4
