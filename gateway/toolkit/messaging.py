"""`post_message`."""

from typing import Annotated

from pydantic import StringConstraints

from channels.content import Reply
from gateway.audit.chain import Words, record
from gateway.basics.addresses import Address
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Turn
from gateway.outbox.posts import post
from gateway.places import covering, place_of
from gateway.publishing.follow_ups import join_destination
from gateway.publishing.starting import written
from gateway.scene import BuiltInContext, Scene
from gateway.store.tables import Post
from gateway.store.transaction import Tx
from gateway.tools.definition import ToolError, tool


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
    allowed = {str(address): address for address in destinations(context.scene)}
    if channel not in allowed:  # in one spelling only, so that a rule on `channel` cannot be sidestepped
        raise ToolError(f"you cannot post there. You can post to: {', '.join(allowed) or 'nowhere'}.")
    reply = await context.for_chat(text)
    if not reply or (context.approvers and reply.markdown != text):
        raise ToolError("a safety check objected to this text, so it was not posted.")
    await context.scene.runtime.store.write(_post, context, allowed[channel], reply)
    return f"It is on its way to {channel}."


def destinations(scene: Scene) -> list[Address]:
    """The seed's other channels in the same tenant. A wildcard counts for none, since it would take in strangers."""
    project = scene.runtime.project
    return [
        address
        for address in (binding.address for binding in project.seeds.get(scene.seed.id, scene.seed).settings.channels)
        if not address.is_wildcard
        and address != scene.address
        and project.tenant(covering(address.account, place_of(address))) == scene.tenant
    ]


def equip(scene: Scene, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.note(f"post_message can post to: {', '.join(map(str, destinations(scene))) or 'nowhere'}.")

    return agent.with_source(source) if scene.seed.tools.get(post_message.name) is post_message else agent


def _post(tx: Tx, context: BuiltInContext, to: Address, reply: Reply) -> None:
    topic, person = f"call:{context.call_id}", context.scene.requester.id
    if tx.get(Post, topic=topic):  # the call is being repeated after a crash
        return
    post(tx, to.account, place_of(to), reply, topic=topic, seed=context.seed, person=person)
    alone = context.turn.replace(items=(written(reply.markdown, context.untrusted),))
    join_destination(tx, context.scene.runtime.project, to, alone)
    record(tx, "post", context.seed, person, Words(person, reply.markdown), call=context.call_id, to=[str(to)])
