import pytest

from gateway.security.guard.validation import resolve
from seedgate import tool
from tests.gateway.core.tool.test_running import CONTEXT


@tool
def label(parcel: int, extra: dict | None = None) -> str: ...


async def test_a_call_resolves_to_coerced_arguments_with_their_defaults():
    assert await resolve({"label": label}, "label", '{"parcel": "7"}', CONTEXT) == (label, {"parcel": 7, "extra": None})


async def test_an_unknown_tool_is_answered_with_the_known_ones():
    assert (
        await resolve({"label": label}, "stamp", "{}", CONTEXT) == "Error: there is no tool `stamp`. You have: label."
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "parcel: Field required"),
        ('{"parcel": 7', "not valid JSON"),
        ("[7]", "a JSON object"),
        ('{"parcel": 7, "colour": 1}', "colour: Extra inputs"),
        ('{"parcel": 7, "extra": {"amount": NaN}}', "extra.amount: NaN is not a number"),
        ('{"parcel": 7, "extra": {"amount": 1e999}}', "extra.amount: it is too large"),
        ('{"parcel": 7, "extra": {"a": "\\ud800"}}', "not valid Unicode"),
        ('{"parcel": 7, "extra": {"a": ' + "[" * 63 + "]" * 63 + "}}", "more than 64 levels"),
        ("[" * 50_000, "not valid JSON"),
        (" " * 100_001, "longer than 100,000"),
    ],
    ids=lambda value: value[:40],
)
async def test_bad_arguments_go_back_to_the_model(text, cause):
    answer = await resolve({"label": label}, "label", text, CONTEXT)
    assert "it did not run" in answer and cause in answer
