"""What the loop yields. The last event is `Waiting`, `Answered` or `GaveUp`."""

import re
from dataclasses import dataclass

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Turn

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

    `reason` is fit for anyone. `detail` is for people whom the operator knows.

    `advice` invites another try, so it is only for a turn in which no call has run. `cause` is the model's error.
    """

    turn: Turn
    reason: str
    detail: str = ""
    advice: str = ""
    cause: Exception | None = None


Event = Text | Calling | Waiting | Answered | GaveUp
