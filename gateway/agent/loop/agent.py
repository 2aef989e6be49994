"""What the loop works with. New behaviour wraps one of these, and leaves the loop as it is."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Call, Deferred, Item, Message, Turn
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result


class ModelDown(Exception):
    """A model failure.

    The model gave no answer, even after retries. `notice` and `advice` are the keys of what people are told,
    and `values` fills in the first.
    """

    notice = "model_down"
    advice = "try_later"
    values: Mapping[str, object] = {}


class Model(Protocol):
    def reply(self, prompt: Prompt, stream: bool) -> AsyncIterator[str | Message]:
        """With `stream`, the text so far as it grows. Last, the whole message."""


ToolExecutor = Callable[[Turn, Call], Awaitable[Result | Deferred]]
"""The only way to a tool: it validates the call, asks the guard, and runs it or defers it."""

ContextSource = Callable[[Turn, Prompt], Awaitable[Prompt]]
"""Adds to what the model is about to be sent, or narrows it."""


@dataclass(frozen=True)
class Agent:
    """A model, a tool executor and the sources of its context.

    `history` is earlier turns' items. `concurrent_tools` names those whose calls may run at the same time.
    `steer` comes before each model call, and adds what the requester has written meanwhile.
    """

    model: Model
    executor: ToolExecutor
    tools: Sequence[Tool] = ()
    sources: Sequence[ContextSource] = ()
    history: Sequence[Sequence[Item]] = ()
    max_steps: int = 30
    stream: bool = False
    concurrent_tools: Callable[[], Awaitable[Collection[str]]] | None = None
    steer: Callable[[Turn], Awaitable[Turn]] | None = None

    def with_source(self, source: ContextSource) -> Self:
        return replace(self, sources=(*self.sources, source))
