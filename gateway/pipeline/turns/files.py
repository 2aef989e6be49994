"""Tells the model whether a tool's file reached the chat, and the sender when the context window cuts theirs."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Call, Deferred, Item, Turn
from gateway.core.tool.execution import Result
from gateway.llm.media.documents import name_in
from gateway.runtime.context import TurnContext
from gateway.runtime.outbox.files import notice, topic_of_files
from gateway.runtime.outbox.messages import post
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Delivery, OutboundMessage
from gateway.storage.db.transaction import FileSettled, Signal, Tx

PATIENCE = 30
POLL_EVERY = 1  # another process may hold the account


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    runtime = ctx.runtime
    if ctx.address.account not in runtime.adapters:  # a program gets its files with the answer
        return agent

    async def executor(turn: Turn, call: Call) -> Result | Deferred:
        result = await agent.executor(turn, call)
        if isinstance(result, Deferred) or not (posts := await _delivered(runtime, topic_of_files(call.id))):
            return result
        return replace(result, text="\n".join((result.text, *map(_outcome, posts))))

    def on_cut(item: Item) -> None:
        if name := name_in(item):
            runtime.spawn(runtime.store.write_until_stored(_report_cut, ctx, name))

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, on_cut=on_cut)

    return replace(agent, executor=executor).with_source(source)


async def _delivered(runtime: Runtime, topic: str) -> Sequence[OutboundMessage]:
    """The posts of a topic, once none is due any more or patience has run out. Only a platform knows what it takes."""
    settled, deadline = asyncio.Event(), runtime.clock.monotonic() + PATIENCE

    def hear(signal: Signal) -> None:
        if signal == FileSettled(topic):
            settled.set()

    runtime.store.listeners.append(hear)
    try:
        while True:
            settled.clear()
            posts = await runtime.store.read(lambda tx: tx.find(OutboundMessage, "id", topic=topic))
            if all(each.status != Delivery.DUE for each in posts) or runtime.clock.monotonic() >= deadline:
                return posts
            await runtime.clock.wait(settled, POLL_EVERY)
    finally:
        runtime.store.listeners.remove(hear)


def _outcome(file: OutboundMessage) -> str:
    assert file.content.kind == "file"
    name = file.content.name
    if file.status == Delivery.SENT:
        return f"Posted {name} in the chat."
    if file.status == Delivery.DUE:
        return f"{name} has not reached the chat yet. If it never does, the person will be told."
    return f"{name} could not be sent, so the person does not have it: {file.error or 'it was cancelled'}"


def _report_cut(tx: Tx, ctx: TurnContext, name: str) -> None:
    """Once, though each step of the turn cuts the file again."""
    if not tx.get(OutboundMessage, topic=(topic := f"cut:{ctx.turn}:{name}")):
        text = ctx.wording.say("file_does_not_fit", name=name)
        post(
            tx,
            ctx.address.account,
            ctx.place,
            notice(text),
            seed=ctx.seed.id,
            person=ctx.requester.id,
            topic=topic,
        )
