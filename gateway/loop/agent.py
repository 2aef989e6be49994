"""What the loop works with. New behaviour wraps one of these, and leaves the loop as it is."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from gateway.loop.prompt import Prompt
from gateway.loop.turn import Call, Item, Message, Parked, Turn
from gateway.tools.definition import Tool
from gateway.tools.running import Result


class ModelDown(Exception):
    """The model gave no answer, even after retries."""


class Model(Protocol):
    def reply(self, prompt: Prompt, stream: bool) -> AsyncIterator[str | Message]:
        """With `stream`, the text so far as it grows. Last, the whole message."""


Door = Callable[[Turn, Call], Awaitable[Result | Parked]]
"""The only way to a tool: it validates the call, asks the guard, and runs it or parks it."""

ContextSource = Callable[[Turn], Awaitable[str | None]]
"""Gives one section of the system prompt."""


@dataclass(frozen=True)
class Agent:
    """`sources` has the most stable first, so that providers can cache them. `history` is earlier turns' items."""

    model: Model
    door: Door
    tools: Sequence[Tool] = ()
    sources: Sequence[ContextSource] = ()
    history: Sequence[Sequence[Item]] = ()
    max_steps: int = 12
    stream: bool = False
