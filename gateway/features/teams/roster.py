"""All that a strategy knows of a team: someone takes a task and says something, or fails."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gateway.core.tool.definition import Tool


@dataclass(frozen=True)
class Utterance:
    """A task or an answer. `by` is the members whose words it holds, and `model` is the one that wrote an answer.

    A draft that its reviewer never approved has their last `objection`.
    """

    text: str
    untrusted: bool = False
    by: tuple[str, ...] = ()
    model: str = ""
    objection: str | None = None


class Failed(Exception):
    """A failed task. A member or the lead gave no answer. What follows is up to the strategy."""


class Shortfall(Failed):
    """A missed quorum. Too few members answered. The text says why, and what became of the others."""


class LimitReached(Exception):
    """The end of a team's allowance. The team has reached one of its limits, and nobody more is asked."""


class Roster(Protocol):
    """The members that a strategy can ask.

    Both methods raise `Failed` and `LimitReached`. A `key` names a step, and is the same in every replay.
    """

    async def ask(self, key: str, member: str, task: Utterance) -> Utterance: ...

    async def lead(self, instructions: str, task: Utterance, tools: Sequence[Tool] = ()) -> Utterance:
        """The team's own model, as its manager, merger or chair."""
