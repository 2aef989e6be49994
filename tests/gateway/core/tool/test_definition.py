"""Annotations are postponed here, as in many tool modules."""

from __future__ import annotations

import enum
import socket
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from gateway.core.tool.signature import BadArguments
from seedgate import ConfigError, ToolContext, tool


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Box:
    kilos: float


class Recipient(BaseModel):
    name: str
    post_code: str = Field("none", alias="postCode")
    box: Box | None = None


@tool
def ship(
    to: Recipient,
    day: date,
    context: ToolContext,
    count: Annotated[int, Field(ge=1, le=9, description="How many.")] = 1,
    speed: Speed = Speed.SLOW,
    fee: Decimal = Decimal("2.50"),
    json: Literal["a", "b"] = "a",
    tags: set[str] = Field(default_factory=set),  # noqa: B008
) -> str:
    """Send a parcel.

    It leaves in the morning.

    Args:
        day: When it leaves.
    """


GIVEN = {"to": {"name": "Bo", "box": {"kilos": "1.5"}}, "day": "2027-01-04"}


def test_the_schema_comes_from_the_annotations_and_the_docstring():
    function = ship.schema["function"]
    schema, properties = function["parameters"], function["parameters"]["properties"]
    assert function["description"] == "Send a parcel.\n\nIt leaves in the morning."
    assert list(properties) == ["to", "day", "count", "speed", "fee", "json", "tags"]
    assert schema["required"] == ["to", "day"] and schema["additionalProperties"] is False
    assert properties["day"] == {"type": "string", "format": "date", "description": "When it leaves."}
    assert properties["count"].items() >= {"minimum": 1, "maximum": 9, "description": "How many."}.items()
    assert schema["$defs"]["Speed"]["enum"] == ["slow", "fast"] and "Box" in schema["$defs"]


def test_the_guard_sees_json_and_the_function_gets_its_own_types():
    arguments = ship.signature.validate(GIVEN)
    assert arguments == {
        "to": {"name": "Bo", "postCode": "none", "box": {"kilos": 1.5}},
        "day": "2027-01-04",
        "count": 1,
        "speed": "slow",
        "fee": "2.50",
        "json": "a",
        "tags": [],
    }
    assert ship.signature.keywords(arguments) == {
        "to": Recipient(name="Bo", box=Box(1.5)),
        "day": date(2027, 1, 4),
        "count": 1,
        "speed": Speed.SLOW,
        "fee": Decimal("2.5"),
        "json": "a",
        "tags": set(),
    }


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"count": 10}, "count"),
        ({"day": "Monday"}, "day"),
        ({"speed": "warp"}, "speed"),
        ({"to": {}}, r"to\.name"),
        ({"to": {"name": "Bo", "box": {"kilos": "inf"}}}, ""),
        ({"context": {"requester": "boss"}}, "context"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(wrong, field):
    with pytest.raises(BadArguments, match=f"^{field}"):
        ship.signature.validate(GIVEN | wrong)


def test_a_context_with_no_type_is_hidden_and_one_with_another_type_is_not():
    def untyped(text, context): ...
    def prose(context: str): ...

    assert (tool(untyped).signature.names, tool(prose).signature.names) == (["text"], ["context"])


def in_cents(amount: Annotated[int, AfterValidator(lambda dollars: dollars * 100)]): ...
def hidden(amount: SecretStr): ...
def looked_up(amount: Annotated[int, AfterValidator(lambda key: {}[key])]): ...


@pytest.mark.parametrize("function", [in_cents, hidden, looked_up])
def test_arguments_that_would_not_reach_the_tool_as_they_were_shown_are_refused(function):
    with pytest.raises(BadArguments):
        tool(function).signature.validate({"amount": "5"})


def plain(parcel: int, amount: float = 2): ...
def starred(*parcels: int): ...
def unresolved(parcel: Missing): ...  # noqa: F821
def unschematic(link: socket.socket): ...
async def awaited(): ...
def generating():
    yield


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (starred, {}, "cannot be passed by name"),
        (unresolved, {}, "Missing"),
        (unschematic, {}, "socket"),
        (generating, {}, "Return its result"),
        (plain, {"name": "two words"}, "letters, digits"),
        (plain, {"open_wrld": True}, "Did you mean `open_world`"),
        (plain, {"read_only": "no"}, "True or False"),
        (plain, {"read_only": True, "destructive": True}, "both"),
        (plain, {"needs": ["root"]}, "not root"),
        (plain, {"timeout": "soon"}, "not a duration"),
        (plain, {"preview": awaited}, "a plain function"),
    ],
)
def test_a_tool_that_cannot_work_is_refused_as_it_is_defined(function, options, cause):
    with pytest.raises(ConfigError, match=f"cannot be defined: .*{cause}"):
        tool(**options)(function)


def test_options_are_read_as_people_write_them():
    made = tool(category="Money", capabilities="capability:Financial", open_world=True, timeout="2m")(plain)
    assert (made.category, made.capabilities, made.needs, made.timeout) == ("money", {"financial"}, {"network"}, 120)


@pytest.mark.parametrize(
    "preview", [lambda amount: amount, lambda given: given["amount"], lambda parcel, **rest: rest["amount"]]
)
def test_a_preview_takes_some_arguments_or_all_as_one_dict(preview):
    assert tool(preview=preview)(plain).describe({"parcel": 1, "amount": 2.5}) == "2.5"


def test_the_fingerprint_changes_with_what_reviewers_rely_on():
    changes = [{}, {"idempotent": True}, {"capabilities": ["admin"]}, {"category": "x"}, {"name": "other"}]
    assert len({tool(**options)(plain).fingerprint for options in changes}) == len(changes)
    assert tool(timeout=5)(plain).fingerprint == tool(plain).fingerprint
