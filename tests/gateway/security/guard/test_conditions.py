import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.security.guard.conditions import Condition


@pytest.mark.parametrize(
    ("written", "yes", "no", "doubtful"),
    [
        ({"eq": "5"}, [5, 5.0, "5"], [6, "5x", True, None, [5]], ["05", "5.0"]),
        ({"eq": "yes"}, [True, "yes"], [False, 1, "Yes"], []),
        ({"eq": None}, [None, ""], [0, False, []], []),
        ({"eq": ["1", "a"]}, [[1, "a"]], [[1], ["a", 1]], []),
        ({"eq": {"n": "1"}}, [{"n": 1}], [{"n": 1, "m": 2}], []),
        ({"ne": "prod"}, ["dev", None], ["prod"], []),
        ({"in": ["a", "2", None]}, ["a", 2, None], ["b", ["a"]], []),
        ({"gt": "0.1"}, [0.11, "2"], [0.1, -1], ["much", None, True, [1], "NaN"]),
        ({"gte": "5", "lt": "9"}, [5, 8.99], [4.99, 9], [{}]),
        ({"lte": "5"}, [5], [5.01], [""]),
        ({"matches": r"ls \w+"}, ["ls logs"], ["ls logs\n", "ls a; b", "LS a", 5], [None, ["ls a"]]),
        ({"matches": "a|b"}, ["a", "b"], ["ab"], [False]),
    ],
    ids=str,
)
def test_a_comparison(written, yes, no, doubtful):
    condition = Condition.model_validate(written)
    for values, expected in ((yes, True), (no, False), (doubtful, None)):
        assert [condition.holds(value) for value in values] == [expected] * len(values)


def test_a_pattern_that_would_take_for_ever_is_in_doubt():
    assert Condition(matches=r"(a|aa)+\1(a|aa)+b").holds("a" * 5000 + "cb") is None


def test_a_condition_reads_as_it_was_written():
    assert str(Condition.model_validate({"in": ["a", None], "ne": "b"})) == "ne b and in [a, null]"


low, high = st.integers(0, 3), st.integers(4, 7)
conditions = st.one_of(
    st.fixed_dictionaries({"in": st.lists(low | high, min_size=1, max_size=2)}),
    st.fixed_dictionaries({}, optional={"gt": low, "gte": low, "lt": high, "lte": high, "ne": low}).filter(bool),
).map(Condition.model_validate)


@given(conditions, conditions)
def test_a_condition_that_includes_another_matches_all_its_values(wide, narrow):
    escapes = [half / 2 for half in range(-2, 18) if narrow.holds(half / 2) and not wide.holds(half / 2)]
    assert not (escapes and wide.includes(narrow))
