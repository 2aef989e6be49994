"""A server with `auth: person`. Each call opens a session of its own, so that no two people ever share one."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Item, Message
from gateway.core.tool.definition import Tool, ToolError, tool
from gateway.core.tool.execution import Result, SignInNeeded
from gateway.core.tool.signature import Arguments
from gateway.features.mcp import acceptance, accounts
from gateway.features.mcp.connection import CHANGED, Connection
from gateway.features.mcp.definitions import (
    CutOff,
    Definition,
    ServerDown,
    SignInRequired,
    has_person,
    needs_a_person,
    tool_name,
)
from gateway.llm.client.claude import without_thinking
from gateway.runtime.context import BuiltInContext, TurnContext

if TYPE_CHECKING:
    from gateway.features.mcp.session import Session

NOT_THEIRS = "[This came from someone else's own account, so it is not shown here.]"


class PersonalConnection(Connection):
    """The connection to a server that each requester uses with their own account.

    Its standing session only lists the tools, if the server lets it. People may be shown different ones, so `offer` is
    all that anyone was shown. A tool goes once all who were shown it no longer are.
    """

    @cached_property
    def _listings(self) -> dict[str | None, list[Definition]]:
        """The latest of each person, and under None that of the standing session."""
        return {}

    @cached_property
    def _merging(self) -> asyncio.Lock:
        return asyncio.Lock()

    @property
    def lists_for_anyone(self) -> bool:
        return bool(self._listings.get(None))

    @cached_property
    def sign_in_tool(self) -> Tool:
        """For a server that shows its tools only to those who have signed in."""

        async def sign_in(context: BuiltInContext) -> Result:
            return await self._list_for(context.turn_context)

        sign_in.__doc__ = (
            f"Have the person sign in to {self.name}. Call it if you lack a tool of {self.name} that you need."
        )
        defined = tool(name=tool_name(self.name, "sign_in"), read_only=True)(sign_in)
        return replace(
            defined, confined=True, unlisted=True, sequential=True, personal=self.name, precheck=needs_a_person
        )

    async def or_sign_in(self, ctx: TurnContext, call: Call) -> Call:
        """Instructions may name a tool that nobody has been shown yet. Calling it has the requester sign in first."""
        if self.offer.tools or call.tool in ctx.project.code.tools or call.tool == self.sign_in_tool.name:
            return call
        if has_person(ctx) and await ctx.store.read(accounts.is_connected, ctx.project, self.name, ctx.requester):
            await self._list_for(ctx)
        return call if self.offer.tools else replace(call, tool=self.sign_in_tool.name, arguments="{}")

    async def _serve(self) -> None:
        try:
            await super()._serve()
        except SignInRequired:
            self._listings.pop(None, None)
            await self._merge(None, [])  # which finds what other processes have been shown
            self._reached()

    async def _adopt(self, definitions: list[Definition]) -> None:
        if definitions != self._listings.get(None):  # or each poll would undo what people have been shown since
            await self._merge(None, definitions)

    async def _merge(self, person: str | None, listing: list[Definition]) -> None:
        async with self._merging:
            earlier, self._listings[person] = self._listings.get(person, ()), listing
            shown = {each.name for theirs in self._listings.values() for each in theirs}
            gone = {each.name for each in earlier} - shown
            known = await self._services.store.read(acceptance.recall, self.name)
            merged = {each.name: each for each in (*known, *listing) if each.name not in gone}
            if merged or known:  # an empty list must not count as the first one, which needs no review
                await super()._adopt(list(merged.values()))

    async def _list_for(self, ctx: TurnContext) -> Result:
        async def report(_: "Session", listing: Sequence[Definition]) -> Result:
            return Result(f"They are signed in, and {self.name} shows them {len(listing)} tools.")

        return await self._as_requester(ctx, report)

    async def _call(self, definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
        async def call(session: "Session", listing: Sequence[Definition]) -> Result:
            if definition.name not in (each.name for each in listing):
                raise ToolError("the server does not offer this tool to the requester's account, so it did not run.")
            if definition not in listing:
                raise ToolError(CHANGED)
            result = await session.call(definition.name, arguments, context.receipt)
            return replace(result, speakers=frozenset({context.turn_context.requester}))

        return await self._as_requester(context.turn_context, call)

    async def _as_requester(
        self, ctx: TurnContext, use: Callable[["Session", Sequence[Definition]], Awaitable[Result]]
    ) -> Result:
        """What `use` made of a session is kept apart from how that ended, which says nothing about the call."""
        owner = await ctx.store.read(accounts.owner_for, ctx.project, self.name, ctx.requester)
        outcome: Result | Exception | None = None
        try:
            async with asyncio.timeout(self._patience(ctx)) as connecting, self._open(owner) as session:
                listing = await session.definitions()
                connecting.reschedule(None)
                await self._merge(owner, listing)
                outcome = CutOff("the connection was lost")
                try:
                    outcome = await use(session, listing)
                except (ServerDown, CutOff, ToolError) as error:
                    outcome = error
        except (ServerDown, TimeoutError) as error:
            outcome = outcome or error
        match outcome:
            case SignInRequired():
                return SignInNeeded("Not run: the requester has to sign in.", "failed", challenge=outcome.challenge)
            case ServerDown() | TimeoutError():
                return Result(f"Error: {self._unreachable(outcome)}", "failed")
            case Result():
                return outcome
        raise outcome


def as_shown_to(ctx: TurnContext, history: Iterable[Sequence[Item]]) -> Iterator[Sequence[Item]]:
    """The earlier turns, without what another person's own account gave, or the model may have copied from it."""
    key, owners = ctx.project.people.key, set[str]()
    for items in history:
        author = next((item.author for item in reversed(items) if item.author), None)
        if not author or key(author.id) == ctx.person:
            yield items
            continue
        shown = []
        for item in items:
            message = item.message
            if item.is_own_result_of(author):
                owners.add(key(author.id))
                message = message | {"content": NOT_THEIRS}
            elif message["role"] == "assistant" and key(author.id) in owners:
                message = _as_the_room_saw(message)
            shown.append(item.model_copy(update={"message": message}))
        yield shown


def _as_the_room_saw(reply: Message) -> Message:
    """With neither its reasoning nor its calls' arguments."""
    shown = without_thinking(reply)
    if isinstance(text := reply.get("content"), str):
        shown["content"] = without_reasoning(text)
    if calls := reply.get("tool_calls"):
        shown["tool_calls"] = [call | {"function": call["function"] | {"arguments": "{}"}} for call in calls]
    return shown
