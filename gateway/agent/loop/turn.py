"""A turn: one request and all that follows from it, as plain data that can wait in a row for days."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import not_
from typing import Any, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue

from gateway.core.people import Actor
from gateway.core.tool.execution import Result
from gateway.security.guardrails.signed_output import IntentStep

Message = dict[str, Any]
"""In OpenAI's chat format."""


@dataclass(frozen=True)
class Shown:
    """The record of a note that a message showed. `size` is in bytes. Only a status keeps its `text`."""

    key: str
    size: int
    text: str = ""


class Item(BaseModel):
    """One message of a turn.

    `message` is the provider's whole message, since some need their reasoning back. A person's has an `author`.

    `speakers` is those whose recalled or summarised words it holds, or was written from.

    A user message also has the `notes` that it showed, and the `tools` that discovery had loaded by then.
    """

    model_config = ConfigDict(frozen=True)

    message: Message
    author: Actor | None = None
    untrusted: bool = False
    speakers: frozenset[Actor] = frozenset()
    notes: tuple[Shown, ...] = Field((), exclude_if=not_)
    tools: tuple[str, ...] = Field((), exclude_if=not_)

    def is_own_result_of(self, requester: Actor) -> bool:
        """Whether a tool gave what is theirs alone: the contents of their own account, or their recalled words."""
        return self.message["role"] == "tool" and any(each.id == requester.id for each in self.speakers)


@dataclass(frozen=True)
class Call:
    """A tool call that the model asked for.

    `id` is ours, and never changes. `arguments` is the model's text, which may not even be JSON.

    The executor calls `on_start` once the guard has let a read through, and the next read may then follow it.
    """

    id: str
    provider_id: str
    tool: str
    arguments: str
    on_start: Callable[[], None] = field(default=lambda: None, compare=False, repr=False)


class Deferred(BaseModel):
    """A deferred call.

    The next call waits for a decision. One that is made of others keeps its state in `progress` all along.
    """

    model_config = ConfigDict(frozen=True)

    approval: str = ""
    progress: JsonValue = None


class Turn(BaseModel):
    """One request and all that follows from it.

    `speakers` is everyone whose messages the model has seen. `suspicious` is the classifier's flag.
    """

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str
    seed: str
    requester: Actor
    address: str
    request: str
    items: tuple[Item, ...] = ()
    speakers: frozenset[Actor] = frozenset()
    suspicious: bool = False
    intent_chain: tuple[IntentStep, ...] = ()
    deferred: Deferred | None = Field(None, validation_alias=AliasChoices("deferred", "parked"))  # as stored up to 0.3

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def add(self, item: Item) -> Self:
        return self.replace(items=(*self.items, item), deferred=None)

    def add_result(self, call: Call, result: Result) -> Self:
        message = {"role": "tool", "tool_call_id": call.provider_id, "content": result.text}
        return self.add(Item(message=message, untrusted=result.untrusted, speakers=result.speakers))

    def answer_calls(self, text: str) -> Self:
        """Give every open call this result, since no provider takes a history with one that has none."""
        turn = self
        while call := turn.next_call:
            turn = turn.add_result(call, Result(text))
        return turn

    def say(self, text: str) -> Self:
        """Put words in the assistant's mouth, so that the history shows what people were told."""
        return self.add(Item(message={"role": "assistant", "content": text}, untrusted=self.untrusted))

    def messages(self, role: str) -> list[Message]:
        return [item.message for item in self.items if item.message["role"] == role]

    @property
    def untrusted(self) -> bool:
        return any(item.untrusted for item in self.items)

    @property
    def steps(self) -> int:
        return len(self.messages("assistant"))

    @property
    def open_calls(self) -> list[Call]:
        """Those without a result. They are matched by order, since providers' ids can repeat."""
        calls = [call for message in self.messages("assistant") for call in message.get("tool_calls") or ()]
        done = len(self.messages("tool"))
        return [
            Call(f"{self.id}-{number}", call["id"], call["function"]["name"], call["function"]["arguments"])
            for number, call in enumerate(calls[done:], done)
        ]

    @property
    def next_call(self) -> Call | None:
        return next(iter(self.open_calls), None)

    def before_results(self) -> Self:
        """As it stood when the model wrote this step's calls."""
        items = list(self.items)
        while items and items[-1].message["role"] == "tool":
            items.pop()
        return self.replace(items=tuple(items))

    @property
    def answer(self) -> str | None:
        last = self.items[-1].message
        return last["content"] if last["role"] == "assistant" and not last.get("tool_calls") else None


def earlier_requests(history: Sequence[Sequence[Item]]) -> Iterator[str]:
    """The newest first."""
    for items in reversed(history):
        said = [item.message["content"] for item in items if item.author and isinstance(item.message["content"], str)]
        yield from said[-1:]
