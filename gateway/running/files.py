"""Tells the model whether a tool's file reached the chat, and the sender when the context window cuts theirs."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Call, Item, Parked, Turn
from gateway.media.documents import name_in
from gateway.outbox.files import notice, topic_of_files
from gateway.outbox.posts import post
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.store.tables import Delivery, Post
from gateway.store.transaction import FileSettled, Signal, Tx
from gateway.tools.running import Result

PATIENCE = 30
POLL_EVERY = 1  # another process may hold the account


def equip(scene: Scene, agent: Agent) -> Agent:
    runtime = scene.runtime
    if scene.address.account not in runtime.adapters:  # a program gets its files with the answer
        return agent

    async def door(turn: Turn, call: Call) -> Result | Parked:
        result = await agent.door(turn, call)
        if isinstance(result, Parked) or not (posts := await _delivered(runtime, topic_of_files(call.id))):
            return result
        return replace(result, text="\n".join((result.text, *map(_outcome, posts))))

    def on_cut(item: Item) -> None:
        if name := name_in(item):
            runtime.spawn(runtime.store.insist(_report_cut, scene, name))

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, on_cut=on_cut)

    return replace(agent, door=door).with_source(source)


async def _delivered(runtime: Runtime, topic: str) -> Sequence[Post]:
    """The posts of a topic, once none is due any more or patience has run out. Only a platform knows what it takes."""
    settled, deadline = asyncio.Event(), runtime.clock.monotonic() + PATIENCE

    def hear(signal: Signal) -> None:
        if signal == FileSettled(topic):
            settled.set()

    runtime.store.listeners.append(hear)
    try:
        while True:
            settled.clear()
            posts = await runtime.store.read(lambda tx: tx.find(Post, "id", topic=topic))
            if all(each.status != Delivery.DUE for each in posts) or runtime.clock.monotonic() >= deadline:
                return posts
            await runtime.clock.wait(settled, POLL_EVERY)
    finally:
        runtime.store.listeners.remove(hear)


def _outcome(file: Post) -> str:
    assert file.content.kind == "file"
    name = file.content.name
    if file.status == Delivery.SENT:
        return f"Posted {name} in the chat."
    if file.status == Delivery.DUE:
        return f"{name} has not reached the chat yet. If it never does, the person will be told."
    return f"{name} could not be sent, so the person does not have it: {file.error or 'it was cancelled'}"


def _report_cut(tx: Tx, scene: Scene, name: str) -> None:
    """Once, though each step of the turn cuts the file again."""
    if not tx.get(Post, topic=(topic := f"cut:{scene.turn}:{name}")):
        text = f'I read only the beginning of "{name}": the rest does not fit my model. Send it in smaller parts.'
        post(
            tx,
            scene.address.account,
            scene.place,
            notice(text),
            seed=scene.seed.id,
            person=scene.requester.id,
            topic=topic,
        )
