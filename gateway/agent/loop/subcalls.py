"""Calls that are made of other calls, each of which passes the tool executor by itself."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel, JsonValue

from gateway.agent.loop.turn import Call, Deferred
from gateway.core.people import Actor
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result

Scope = Callable[[Mapping[str, Tool]], Mapping[str, Tool]]
"""From the tools that the seed has now to those that a nested call may name: fewer, or the composite call's own."""


class SubCallDeferred(BaseException):
    """A signal out of a composite tool.

    A nested call needs a decision, so the whole turn waits. No tool may take this for a failure.
    """

    def __init__(self, approval: str) -> None:
        self.approval = approval


class SubCallAborted(BaseException):
    """A signal out of a composite tool.

    The turn itself cannot go on, for the reason in `cause`. No tool may take this for a failure.
    """

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


class SubCallState(BaseModel):
    """What one composite call has to remember across a wait or a crash."""

    own: JsonValue = None
    untrusted: bool = False
    speakers: frozenset[Actor] = frozenset()


@dataclass
class SubCalls:
    """A composite call's handle on the tool executor, which is also told whether untrusted content came before."""

    id: str
    executor: Callable[[Call, bool, Scope], Awaitable[Result | Deferred]]
    state: SubCallState

    @property
    def progress(self) -> JsonValue:
        """It is saved with each nested call, and is here again when the composite call resumes."""
        return self.state.own

    @progress.setter
    def progress(self, value: JsonValue) -> None:
        self.state.own = value

    async def call(self, key: str, tool: str, arguments: str, untrusted: bool = False, scope: Scope = dict) -> Result:
        """A `key` that has run gives its stored result. What one call has read is untrusted for all later ones."""
        self.state.untrusted |= untrusted
        try:
            result = await self.executor(Call(f"{self.id}/{key}", key, tool, arguments), self.state.untrusted, scope)
        except Exception as error:
            raise SubCallAborted(error) from error
        if isinstance(result, Deferred):
            raise SubCallDeferred(result.approval)
        self.state.untrusted |= result.untrusted
        self.state.speakers |= result.speakers
        return result
