"""`post_message`."""

from typing import Annotated

from pydantic import StringConstraints

from channels.content import Reply
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.core.addresses import Address
from gateway.core.places import covering, place_of
from gateway.core.tool.definition import ToolError, tool
from gateway.features.proactive.runs.lifecycle import join_destination, written
from gateway.runtime.context import BuiltInContext, TurnContext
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
        channel: Its address, as account:ID.
        text: In Markdown.
    """
    allowed = {str(address): address for address in destinations(context.turn_context)}
    if channel not in allowed:  # in one spelling only, so that a rule on `channel` cannot be sidestepped
        raise ToolError(f"you cannot post there. You can post to: {', '.join(allowed) or 'nowhere'}.")
    reply = await context.for_chat(text)
    if not reply or (context.approvers and reply.markdown != text):
        raise ToolError("a safety check objected to this text, so it was not posted.")
    await context.turn_context.store.write(_post, context, allowed[channel], reply)
    return f"It is on its way to {channel}."


def destinations(ctx: TurnContext) -> list[Address]:
    """The seed's other channels in the same tenant. A wildcard counts for none, since it would take in strangers."""
    project = ctx.project
    return [
        address
        for address in (binding.address for binding in project.seeds.get(ctx.seed.id, ctx.seed).settings.channels)
        if not address.is_wildcard
        and address != ctx.address
        and project.tenant(covering(address.account, place_of(address))) == ctx.tenant
    ]


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.note(f"post_message can post to: {', '.join(map(str, destinations(ctx))) or 'nowhere'}.")

    return agent.with_source(source) if ctx.seed.tools.get(post_message.name) is post_message else agent


def _post(tx: Tx, context: BuiltInContext, to: Address, reply: Reply) -> None:
    topic, person = f"call:{context.call_id}", context.turn_context.requester.id
    if tx.get(OutboundMessage, topic=topic):  # the call is being repeated after a crash
        return
    post(tx, to.account, place_of(to), reply, topic=topic, seed=context.seed, person=person)
    alone = context.turn.replace(items=(written(reply.markdown, context.untrusted),))
    join_destination(tx, context.turn_context.project, to, alone)
    record(tx, "post", context.seed, person, PersonalText(person, reply.markdown), call=context.call_id, to=[str(to)])
