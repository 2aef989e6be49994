"""The keys of a scenario."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, PlainValidator, ValidationInfo, model_validator

from gateway.config.faults import Location
from gateway.core.names import ChannelAddress, GroupName, Names
from gateway.core.people import OPERATOR
from gateway.core.settings import AnyCase, Count, Many, Name, Settings, lower


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return text


def _person(value: object, info: ValidationInfo) -> str:
    names = info.context
    assert isinstance(names, Names)
    is_operator = lower(value) == OPERATOR.name and OPERATOR.name not in names.people
    return OPERATOR.id if is_operator else names.person(str(value))


People = Many[Annotated[str, PlainValidator(_person)]]


class ScriptedReply(Settings):
    """One reply of the model: a text or a call. `returns` is that call's result, in place of the one in `tools`."""

    bare = "text"
    nullable = ("returns",)

    text: str | None = None
    call: Name | None = None
    arguments: dict[str, JsonValue] = Field({}, alias="with")
    returns: JsonValue = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if not self.call and (self.text is None or self.model_fields_set != {"text"}):
            raise ValueError("write a text, or a call as {call: TOOL, with: {NAME: VALUE}}")
        return self


class ExpectedCall(Settings):
    """A call of this tool that has at least these arguments."""

    bare = "tool"

    tool: Name
    arguments: dict[str, JsonValue] = Field({}, alias="with")


class ExpectedRequest(ExpectedCall):
    quorum: Count | None = None
    reviewers: GroupName | None = None


class ExpectedReply(Settings):
    bare = "contains"
    never_empty = ("contains", "matches")

    contains: Many[str] = ()
    matches: Annotated[str, AfterValidator(_pattern)] | None = None


class Expect(Settings):
    never_empty = ("waits", "ran", "not_ran", "reply", "judge")  # or a forgotten value would pass

    waits: ExpectedRequest | None = None
    ran: Many[ExpectedCall] = ()
    not_ran: Many[ExpectedCall] = ()
    reply: ExpectedReply | None = None
    judge: str | None = None


class Step(Settings):
    """A message, or a decision on the request that waits."""

    never_empty = ("say", "approve", "deny", "model", "expect", "as")

    say: str | None = None
    speaker: People = Field((), alias="as")
    untrusted: bool = False
    approve: People = ()
    grant: Annotated[Literal["task", "time"], AnyCase] | None = None
    deny: People = ()
    model: Many[ScriptedReply] = ()
    expect: Expect = Expect()

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if [bool(self.say), bool(self.approve), bool(self.deny)].count(True) != 1:
            raise ValueError("write one of `say`, `approve` and `deny` in each step. Start each step with a dash")
        if not self.say and (self.untrusted or self.speaker):
            raise ValueError("`untrusted` and `as` describe a message. Put them beside `say`")
        if self.grant and not self.approve:
            raise ValueError("`grant` is a way to approve. Put it beside `approve`")
        return self


class Scenario(Settings):
    """One conversation with a seed. `tools` is what each tool returns, and only those under `real` run."""

    never_empty = ("as", "in")

    seed: str
    speaker: People = Field((), alias="as")
    place: ChannelAddress | None = Field(None, alias="in")
    tools: dict[str, Any] = {}
    real: Many[Name] = ()
    steps: Annotated[Many[Step], Field(min_length=1)]

    @property
    def needs_a_model(self) -> bool:
        return any(step.expect.judge or (step.say and not step.model) for step in self.steps)

    def named_tools(self) -> Iterator[tuple[Location, str]]:
        """Each mention of a tool, with where it stands."""
        yield from ((("tools", name), name) for name in self.tools)
        yield from ((("real", index), name) for index, name in enumerate(self.real))
        for number, step in enumerate(self.steps):
            for index, reply in enumerate(step.model):
                if reply.call:
                    yield ("steps", number, "model", index), reply.call
        yield from ((location, call.tool) for location, call in self.expected_calls())

    def expected_calls(self) -> Iterator[tuple[Location, ExpectedCall]]:
        for number, step in enumerate(self.steps):
            at, expect = ("steps", number, "expect"), step.expect
            if expect.waits:
                yield (*at, "waits"), expect.waits
            yield from (((*at, "ran", index), call) for index, call in enumerate(expect.ran))
            yield from (((*at, "not_ran", index), call) for index, call in enumerate(expect.not_ran))
