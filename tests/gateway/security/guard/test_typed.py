"""What counts as typed by the requester."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.core.tool.schemas import SchemaSignature
from gateway.security.guard.typed import stands_whole, untyped, without_quotes

BO = "bo@example.org"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((BO, text) for text in (BO, f"Mail {BO}.", f"to {BO}, please", f"Bo <{BO}>", f'("{BO}").', f"`{BO}`?")),
        (BO, f"jim{BO} or else {BO}"),
        (BO, f"\u8bf7\uff1a{BO}\u3002"),
        ("Q3 report", "Call it *Q3 report*\nand send it"),
        *((20.0, text) for text in ("Refund $20.", "20.00 back", "20\u20ac", "20.0")),
        (6.9, "Refund 6.90"),
        (1042, "Close #1042"),
        (-5, "by -5"),
        (17, "order 17\n18 is fine"),
        ([BO, "al@example.org"], f"{BO}, al@example.org"),
        ({"size": 4}, "size: 4"),
    ],
)
def test_a_value_stands_whole(value, text):
    assert stands_whole(value, "another text", text)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((BO, f"to {before}{BO} now") for before in ("jim", "jim.", "jim+", "jim_", "jim-", "o'", "\u200b", "\u00e9")),
        *((BO, f"to {BO}{after} now") for after in (".uk", "an", "-mail.net", "\u0301", "\u200b.uk")),
        (BO, BO.upper()),
        *((200, text) for text in ("1200", "1,200", "200.5", "0.200", "-200", "200k", "200-1", "10:200", "1 200")),
        *(("1234", text) for text in ("+49 30 1234", "1234 5678", "(030) 1234", "1\u202f1234", "1234 (5)")),
        *(("/srv", text) for text in ("/srv/old", "/mnt/srv", "/srv..")),
        ("https://example.org", "https://example.org?page=2"),
        *((value, "true null  [] {} a") for value in (True, None, "", " ", " a", [], {})),
        ([BO, "eve@example.net"], BO),
        ({"secret": BO}, BO),
    ],
)
def test_a_value_does_not(value, text):
    assert not stands_whole(value, text)


@given(st.from_regex(r"[a-z0-9]+([.+_@/-][a-z0-9]+){0,4}", fullmatch=True), st.data())
def test_no_part_of_an_address_stands_whole_in_it(address, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(address))] * 2)))
    assert stands_whole(address[start:end], f"({address}).") == (address[start:end] == address)


def test_quoted_lines_are_left_out():
    assert without_quotes("one\n> two\n  >three\nfour > five\n>>> six\nseven").split() == ["one", "four", ">", "five"]


def test_an_argument_needs_its_default_or_a_typed_value_and_a_name_from_the_schema():
    signature = SchemaSignature("", {"properties": {"to": {}, "cc": {"default": ""}, "urgent": {"default": False}}})
    assert untyped(signature, {"to": BO, "cc": "", "urgent": False}, [BO]) == []
    assert untyped(signature, {"to": None, "cc": BO, "urgent": True, "pin": BO}, [BO]) == [
        "to",
        "urgent",
        "pin",
    ]
