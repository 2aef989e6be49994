"""What the loop yields. The last event is `Waiting`, `Answered` or `GaveUp`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Turn
from gateway.core.notices import STANDARD

_HALF_A_TAG = re.compile(r"</?[A-Za-z]{0,9}\Z")  # it may turn out to open some reasoning


@dataclass(frozen=True)
class Text:
    """All that the model has written so far in this step. It starts over if the step is retried."""

    turn: Turn
    written: str

    @property
    def text(self) -> str:
        return without_reasoning(_HALF_A_TAG.sub("", self.written))


@dataclass(frozen=True)
class Calling:
    turn: Turn
    call: Call


@dataclass(frozen=True)
class Waiting:
    """A turn that has paused. Keep the turn, and advance it again once the approval is decided."""

    turn: Turn
    approval: str


@dataclass(frozen=True)
class Answered:
    turn: Turn
    text: str


@dataclass(frozen=True)
class GaveUp:
    """A turn that ended without an answer.

    `notice` and `advice` are keys of notices, and `values` fills in the first. `detail` is for people whom the
    operator knows.

    `advice` invites another try, so it is only for a turn in which no call has run. `cause` is the model's error.
    """

    turn: Turn
    notice: str
    values: Mapping[str, object]
    detail: str = ""
    advice: str = ""
    cause: Exception | None = None

    @classmethod
    def after(cls, turn: Turn, error: ModelDown) -> Self:
        return cls(turn, error.notice, error.values, str(error), error.advice, error)

    @property
    def reason(self) -> str:
        return STANDARD.say(self.notice, **self.values)


Event = Text | Calling | Waiting | Answered | GaveUp
