"""`post_message`."""

from dataclasses import replace
from typing import Annotated

from pydantic import StringConstraints

from channels.content import Reply
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.core.addresses import Address
from gateway.core.places import place_of
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.signature import Arguments
from gateway.features.proactive.runs.lifecycle import join_destination, written
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.destinations import destination, listed_destinations
from gateway.runtime.outbox.messages import post
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.tables import OutboundMessage
from gateway.storage.db.transaction import Tx


@tool(category="communication", idempotent=True, timeout="2m")
async def post_message(
    channel: str,
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)],
    context: BuiltInContext,
) -> str:
    """Post a message in another of your channels. To answer here, just answer.

    Args:
        channel: Its #name or address.
        text: In Markdown.
    """
    to = await destination(context.turn_context, channel)
    reply = await context.for_chat(text)
    if not reply or (context.approvers and reply.markdown != text):
        raise ToolError("a safety check objected to this text, so it was not posted.")
    await context.turn_context.store.write(_post, context, to, reply)
    return f"It is on its way to {channel}."


async def _check_channel(ctx: TurnContext, arguments: Arguments) -> Arguments:
    return {**arguments, "channel": str(await destination(ctx, str(arguments["channel"])))}


POST_MESSAGE = replace(post_message, lasting=True, precheck=_check_channel)
TOOLS = (POST_MESSAGE,)


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.note(f"post_message can post to: {await listed_destinations(ctx)}.")

    return agent.with_source(source) if ctx.seed.tools.get(POST_MESSAGE.name) is POST_MESSAGE else agent


def _post(tx: Tx, context: BuiltInContext, to: Address, reply: Reply) -> None:
    topic, person = f"call:{context.call_id}", context.turn_context.requester.id
    if tx.get(OutboundMessage, topic=topic):  # the call is being repeated after a crash
        return
    post(tx, to.account, place_of(to), reply, topic=topic, seed=context.seed, person=person)
    alone = context.turn.replace(items=(written(reply.markdown, context.untrusted),))
    join_destination(tx, context.turn_context.project, to, alone)
    record(tx, "post", context.seed, person, PersonalText(person, reply.markdown), call=context.call_id, to=[str(to)])
