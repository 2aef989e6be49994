from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.tool.definition import tool
from gateway.core.tool.schemas import SchemaSignature
from gateway.core.tool.signature import BadArguments
from gateway.hitl.approvals.edits import edited_arguments, read_arguments, write_arguments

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


@tool
def pay(amount: float, order: int, fee: Decimal, parts: list[float], retries: int = 3) -> str:
    """Pay."""


PAYMENT = {"amount": 20.0, "order": 1, "fee": "0.5", "parts": [1e30], "retries": 5}
TOO_LARGE = ("1e999", "-Infinity", "1e308", "9" * 20, "9" * 400)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("amount: true", "amount: it should be a number, and not true or false"),
        ("order: false", "order: it should be a number, and not true or false"),
        ("parts: [1, true]", "parts.1: it should be a number, and not true or false"),
        ("amount: NaN", "amount: NaN is not a number"),
        ('{"parts": [NaN]}', "parts.0: NaN is not a number"),
        ("amount: inf", "amount: it should be a number, and not an infinite one"),
        ("amount: 1,500", "amount: it should be a number"),
        ("amount: null", "amount: it should be a number"),
        ("order: 1.5", "order: it should be a whole number"),
        ("fee: 1e99", "fee: it is too large a number"),
        ("order: " + "9" * 30, "order: it is too large a number"),
        pytest.param(f'{{"order": {"9" * 5000}}}', "order: it is too large a number", id="5000 digits"),
        *((f"amount: {number}", "amount: it is too large a number") for number in TOO_LARGE),
    ],
)
async def test_what_is_no_usable_number_is_refused_in_plain_words(text, fault):
    with pytest.raises(BadArguments) as raised:
        await edited_arguments(pay, text, PAYMENT)
    assert str(raised.value) == fault


async def test_null_takes_an_optional_argument_out_and_a_long_id_keeps_its_digits():
    edited = await edited_arguments(pay, "retries: null\norder: 1234567890123456789", PAYMENT)
    assert edited == PAYMENT | {"retries": 3, "order": 1234567890123456789}


@pytest.mark.parametrize("signature", [pay.signature, SchemaSignature("", pay.signature.schema)])
@pytest.mark.parametrize("amount", [True, float("nan"), 10**400], ids=["true", "nan", "huge"])
def test_a_models_call_is_refused_for_the_same(signature, amount):
    with pytest.raises(BadArguments, match=r"^amount: "):
        signature.validate(PAYMENT | {"amount": amount})


texts = st.text() | st.sampled_from(["12", "null", '"a"', "//x", "a\nb: c", "{}", "NaN"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["a", "A", "größe", "b_2", "dry-run", "$filter", "a: b"]), values, min_size=1))
def test_the_text_that_a_form_starts_with_reads_back_unchanged(arguments):
    assert read_arguments(write_arguments(arguments), arguments) == arguments
