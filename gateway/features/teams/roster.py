"""All that a strategy knows of a team: someone takes a task and says something, or fails."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, cast

from gateway.core.tool.definition import Tool

T = TypeVar("T")


@dataclass(frozen=True)
class Utterance:
    """A task or an answer. `by` is the members whose words it holds, and `model` is the one that wrote an answer."""

    text: str
    untrusted: bool = False
    by: tuple[str, ...] = ()
    model: str = ""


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


async def together(steps: Iterable[Awaitable[T]]) -> list[T | Failed]:
    """No step is cancelled for another's sake, since it may be in the middle of a call.

    Once all have ended, anything but a member's failure is raised, and what no tool may catch comes first.
    """
    ended = await asyncio.gather(*steps, return_exceptions=True)
    raised = [each for each in ended if isinstance(each, BaseException) and not isinstance(each, Failed)]
    if raised:
        raise min(raised, key=lambda error: isinstance(error, Exception))
    return cast(list[T | Failed], ended)
