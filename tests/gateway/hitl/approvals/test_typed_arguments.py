import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.tool.signature import BadArguments
from gateway.hitl.approvals.edits import read_arguments, write_arguments

CURRENT = {"amount": 20.0, "note": "late", "code": "007", "tags": ["a"], "due": None}


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("amount: 15", {"amount": 15}),
        ("  Amount = 15 \r\n\r\nnote:on time ", {"amount": 15, "note": "on time"}),
        ('{"amount": 15, "note": null}', {"amount": 15, "note": None}),
        ("code: 12", {"code": "12"}),
        ("note: true", {"note": "true"}),
        ('note: " padded "', {"note": " padded "}),
        ("note:", {"note": ""}),
        ("note: see this\nhttps://example.org/a\namount: 1", {"note": "see this\nhttps://example.org/a", "amount": 1}),
        ("note: at 10:30", {"note": "at 10:30"}),
        ('tags: ["a",\n "b"]', {"tags": ["a", "b"]}),
        ("due: 2027-01-04", {"due": "2027-01-04"}),
        ("amount: 1,500", {"amount": "1,500"}),
    ],
)
def test_what_is_typed_changes_and_the_rest_stays(text, changes):
    assert read_arguments(text, CURRENT) == CURRENT | changes


@pytest.mark.parametrize(
    ("text", "current", "cause"),
    [
        ("amout: 15", CURRENT, "no argument amout. There are: amount, note"),
        ("amount: 1\namount: 2", CURRENT, "given twice"),
        ("make it 15", CURRENT, "such as amount: VALUE"),
        ("", CURRENT, "such as amount: VALUE"),
        ("{amount: 15}", CURRENT, "not valid JSON"),
        ("anything", {}, "such as NAME: VALUE"),
    ],
)
def test_what_cannot_be_read_says_why(text, current, cause):
    with pytest.raises(BadArguments, match=cause):
        read_arguments(text, current)


texts = st.text() | st.sampled_from(["12", "null", '"a"', "//x", "a\nb: c", "{}", "NaN"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["a", "A", "größe", "b_2", "dry-run", "$filter", "a: b"]), values, min_size=1))
def test_the_text_that_a_form_starts_with_reads_back_unchanged(arguments):
    assert read_arguments(write_arguments(arguments), arguments) == arguments
