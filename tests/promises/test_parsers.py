"""Whatever is typed, our own parsers read it or refuse it in their own words."""

import contextlib
import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from gateway.agent.personality.soul import read_soul
from gateway.agent.skills import front_matter
from gateway.agent.skills.eligibility import Machine
from gateway.agent.skills.skill import read_skill_file
from gateway.core.addresses import Address
from gateway.core.clock import LONGEST_DURATION, format_duration, parse_duration
from gateway.core.tool.signature import BadArguments
from gateway.features.forge.definition import Definition
from gateway.features.forge.references import Known
from gateway.hitl.approvals.edits import read_arguments

briefly = settings(max_examples=40)


def made_of(*pieces):
    """Mostly the grammar's own pieces, since plain noise never gets past the first check."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=1), max_size=10).map("".join)


YAML = ("\n", "\n  ", ": ", "- ", "[", "]", "{", "}", "? ", "&a ", "*a", "!!int ", "<<", "|", '"', '"\\U', "9" * 8, "x")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | made_of("$input", "$prev"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "output"]), inner),
    max_leaves=4,
)
REFERENCES = made_of(
    "$input", "$prev", "$steps[0]", "$steps[1]", "$steps[", ".a", ".output", "[0]", ".length", "-", "]"
)


def front_matters(*keys):
    lines = st.tuples(st.sampled_from(keys), made_of(*YAML, *keys)).map(": ".join)
    return st.lists(lines, max_size=3).map(lambda found: "\n".join(("---", *found, "---", "The body.")))


@briefly
@given(made_of("work:", "work", ":", "/", " ", "user:", "USER:", "dm", "DM", "*", "C1"))
def test_an_address_reads_back_as_itself(text):
    try:
        address = Address.parse(text)
    except ValueError as error:
        assert "is not an address" in str(error)
    else:
        assert Address.parse(str(address)) == address and address.overlaps(address)


@briefly
@given(made_of("1", "0", "90", "00000", "3650", ".", ".5", "d", "h", "m", "s", "H", " ", "-", "e9"))
@example("1s" * 32 + " and no more")
def test_a_duration_is_in_range_and_is_shown_as_one(text):
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        assert "Write" in str(error)
    else:
        assert 0 < seconds <= LONGEST_DURATION and "n" not in text
        assert seconds < 0.001 or abs(parse_duration(format_duration(seconds)) - seconds) < 0.001


@briefly
@given(
    made_of("amount: ", "Note = ", "\n", "\r\n", "{", "}", '"', '"note":', "1e999", "NaN", "[", "\\ud800", "//", "7")
)
@example('note: "\\ud800"')
def test_a_typed_edit_changes_only_what_it_names_into_what_can_be_stored(text):
    current = {"amount": 20, "note": "as it was", "untouched": [1]}
    with contextlib.suppress(BadArguments):
        edited = read_arguments(text, current)
        assert edited.keys() >= current.keys() and edited["untouched"] == [1]
        json.dumps(edited, ensure_ascii=False).encode()


@briefly
@given(st.lists(REFERENCES, min_size=1, max_size=3), VALUES, VALUES)
def test_the_references_of_an_accepted_tool_can_be_filled_and_data_stays_data(texts, given, output):
    steps = [{"tool": "step", "input": {"text": text, "whole": "$input.a"}} for text in texts]
    with contextlib.suppress(BadArguments):
        definition = Definition.read({"name": "tool", "implementation": {"mode": "compose", "steps": steps}})
        for done, step in enumerate(definition.steps):
            assert Known({"a": given}, [output] * done).fill(step.input_mapping)["whole"] == given


@briefly
@given(front_matters("name", "description", "metadata", "openclaw", "tags", "user-invocable"))
@example(text="---\nuser-invocable: [\n---\nThe body.")
def test_a_skill_is_read_or_left_out_with_its_cause(tmp_path_factory, text):
    (file := tmp_path_factory.getbasetemp() / "SKILL.md").write_text(text, "utf-8")
    skill = read_skill_file(file, Machine({}))
    if skill.broken:
        assert skill.reason.startswith("its SKILL.md has a `user-invocable` that cannot be read")
        assert not (skill.body or skill.command)
    else:
        assert skill.body.endswith("The body.") and "\n" not in skill.name and all(skill.tags)
        assert all(front_matter.split(text)[0].namespace.texts("tags"))


@briefly
@given(text=front_matters("name", "role", "hexaco", "openness", "hardLimits", "allowedMoods"))
@example(text='---\nrole: "\\U99999999"\n---\nThe body.')
@example(text='---\nrole: "\\ud800"\n---\nThe body.')
def test_a_soul_is_read_or_its_file_is_named(tmp_path_factory, text):
    (file := tmp_path_factory.getbasetemp() / "SOUL.md").write_text(text, "utf-8")
    try:
        assert b"The body." in read_soul(file).text.encode()
    except ValueError as error:
        assert "SOUL.md" in str(error)
