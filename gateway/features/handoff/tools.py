"""`hand_off`, and the silence that follows it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import StringConstraints

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.core.addresses import CONSOLE
from gateway.core.places import has_chat
from gateway.core.tool.definition import Tool, tool
from gateway.core.tool.execution import Result, shorten
from gateway.features.handoff import state
from gateway.hitl.approvals import records
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.outbox.files import notice
from gateway.runtime.rooms import room_names
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Conversation, Kind, TurnRow
from gateway.storage.db.transaction import Tx

ON_THE_CARD = 900  # characters of the transcript, so that the card stays one message and has one thread
LONGEST_REASON = 400
MOST_TURNS = 20
LONGEST_EACH = 1000
HOW_TO_ANSWER = (
    "What staff write in this thread, or in reply to this message, goes to the customer word for word. "
    "Start a message with // to keep it here as a note."
)


class HandedOff(Exception):
    """An end to a turn, in place of a model call. Its conversation is with the staff."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn


@tool(idempotent=True)
async def hand_off(
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], context: BuiltInContext
) -> str:
    """Hand this conversation over to a person, when you are asked to or cannot help. This ends your turn.

    Args:
        reason: A sentence or two for the staff, who also get the transcript.
    """
    ctx = context.turn_context
    await ctx.store.write(_open, context, reason, await room_names(ctx, [str(ctx.address)]))
    return "Handed over. If a later message reaches you, the staff have handed the conversation back."


TOOLS = (replace(hand_off, confined=True),)


def _open(tx: Tx, context: BuiltInContext, reason: str, rooms: dict[str, str]) -> None:
    ctx, person = context.turn_context, context.turn.requester
    if tx.get(Approval, subject=context.call_id) or state.open_in(tx, ctx.conversation):
        return
    transcript = "\n".join(_transcript(tx, ctx))
    is_long = len(transcript) > ON_THE_CARD
    request = CallRequest(
        requester=person,
        address=str(ctx.address),
        message=f"…{transcript[-ON_THE_CARD:]}" if is_long else transcript,
        link=tx.one(TurnRow, id=ctx.turn).origin.link,
        turn=ctx.turn,
        rooms=rooms,
    )
    about = {"arguments": {"reason": shorten(reason, LONGEST_REASON)}, "rationale": Rationale()}
    handoff = records.open_approval(tx, ctx.project, Kind.HANDOFF, context.call_id, ctx.seed.id, request, "", about)
    state.restart_timeout(tx, ctx.project, handoff)
    if is_long:
        state.tell_staff(tx, ctx.project, handoff, notice(transcript), person.id)
    if (settings := ctx.seed.settings.handoff) and settings.to.account != CONSOLE:
        state.tell_staff(tx, ctx.project, handoff, notice(HOW_TO_ANSWER), person.id)


def _transcript(tx: Tx, ctx: TurnContext) -> Iterator[str]:
    """The requester's messages and their answers. Other people's words could not be erased from it."""
    cleared = tx.one(Conversation, id=ctx.conversation).cleared
    rows = tx.find(TurnRow, "-position", MOST_TURNS, conversation=ctx.conversation, person=ctx.requester.id)
    for row in reversed(rows):
        if row.turn.items and (row.position > cleared or row.id == ctx.turn):
            yield _line("Customer", row.turn.request or "[a file]")
            if answer := row.turn.answer:
                yield _line(ctx.seed.name, without_reasoning(answer))


def _line(speaker: str, text: str) -> str:
    """One line each, so that nobody can write another's."""
    return f"{speaker}: {shorten(' '.join(text.split()), LONGEST_EACH)}"


async def only_in_chats(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """Staff could answer neither a run nor a program, be it embedded or calling over HTTP."""
    if ctx.run or not has_chat(ctx.address.account):
        return {name: each for name, each in tools.items() if each not in TOOLS}
    return tools


def fall_silent(ctx: TurnContext, agent: Agent) -> Agent:
    """A call that reviewers approve meanwhile still runs, but no model hears of it until the seed resumes."""

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        if await ctx.store.read(state.open_in, ctx.conversation):
            raise HandedOff(turn)
        return prompt

    async def execute(turn: Turn, call: Call) -> Result | Deferred:
        handoff = await ctx.store.read(state.open_in, ctx.conversation)
        if handoff and handoff.request.turn == turn.id and handoff.subject.partition("/")[0] != call.id:
            return Result("Not run: the conversation has been handed over.", "failed")
        return await agent.executor(turn, call)

    async def steer(turn: Turn) -> Turn:
        """A message that waits is for the staff, and must not join the turn that is ending."""
        return (
            await agent.steer(turn)
            if agent.steer and not await ctx.store.read(state.open_in, ctx.conversation)
            else turn
        )

    if not ctx.seed.settings.handoff:
        return agent
    return replace(agent, sources=(source, *agent.sources), executor=execute, steer=steer)
