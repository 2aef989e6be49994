"""Turns of other kinds than the floor's, with the same tools and history.

python -m benchmarks.kinds
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from statistics import median

from benchmarks.histories import ANSWER, QUESTION, chats_with_history
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, open_site, reviewer_chat, say, time_turn
from benchmarks.tools import LOOKUPS
from tests.fakes import Chat, Discord, ModelRequest, Slack, Telegram, ToolCall

WARM_UP, TURNS = 2, 20
CARDS = 7  # with their edits, more would be paced
TOOLS = [each.name for each in LOOKUPS]
THE_END = "The end."

Figures = AsyncIterator[tuple[str, float]]


def play_model(request: ModelRequest) -> str | ToolCall:
    if request.system.startswith("You audit"):
        return json.dumps({"passed": True, "severity": "none"})
    if request.messages[-1]["role"] == "tool":
        return f"Result: {request.messages[-1]['content']}"
    if request.last_user in (TOOLS[0], "moment"):
        return ToolCall(request.last_user, {"query": "4711"} if request.last_user in TOOLS else {})
    return ANSWER + THE_END


async def measure() -> Report:
    report = Report("Median")
    for figures in (_plain(), _streamed(), _everything_on()):
        async for kind, seconds in figures:
            report.add(kind, milliseconds(seconds, 1))
    return report


async def _plain() -> Figures:
    async with open_site(Telegram, Slack, Discord) as site:
        site.configure(tools=[*TOOLS[:-1], "moment"], stream=False)
        chats = [chats_with_history(site, platform, WARM_UP + TURNS) for platform in site.platforms]
        calling = chats_with_history(site, site.platforms[0], WARM_UP + TURNS, name="caller")
        asking = chats_with_history(site, site.platforms[0], WARM_UP + CARDS, name="asker")
        await _start(site)
        for platform, its_chats in zip(site.platforms, chats, strict=True):
            yield f"One turn on {platform.name.title()}", await _median(_ask, its_chats)
        yield "A turn with a tool", await _median(lambda chat: time_turn(chat, TOOLS[0], "Result: No"), calling)
        yield "From a click to the tool's start", await _median(_click, asking)


async def _streamed() -> Figures:
    async with open_site(Telegram) as site:
        site.configure(tools=TOOLS, stream=True)
        chats = chats_with_history(site, site.platforms[0], WARM_UP + TURNS)
        await _start(site)
        yield "A streamed turn, to its last word", await _median(_ask_and_read, chats)


async def _everything_on() -> Figures:
    async with open_site(Telegram) as site:
        embeddings = site.model.settings | {"name": "openai/fake-embedding"}
        features = {"memory": True, "discovery": True, "security": {"level": "balanced", "auditor": True}}
        site.configure(gateway={"embeddings": embeddings}, tools=TOOLS, stream=False, **features)
        chats = chats_with_history(site, site.platforms[0], WARM_UP + TURNS)
        await _start(site)
        seconds = await _median(_ask, chats)
        if not site.model.embedded or sum("You audit" in each.system for each in site.model.requests) != len(chats):
            raise RuntimeError("Not everything was on.")
        yield "With memory, discovery and the auditor", seconds


async def _start(site: Site) -> None:
    site.model.behaviour = play_model
    await site.start()
    await site.connected()


async def _median(timed: Callable[[Chat], Awaitable[float]], chats: Sequence[Chat]) -> float:
    samples = []
    for chat in chats:
        samples.append(await timed(chat))
        await asyncio.sleep(0.1)  # what follows an answer must not run into the next turn
    return median(samples[WARM_UP:])


async def _ask(chat: Chat) -> float:
    return await time_turn(chat, QUESTION, THE_END)


async def _ask_and_read(chat: Chat) -> float:
    """A draft may come first, and a message's own time is that of its first version."""
    asked = await say(chat, QUESTION)
    await chat.expect(THE_END, PATIENCE)
    return time.monotonic() - asked.at


async def _click(chat: Chat) -> float:
    await time_turn(chat, "moment", "needs approval")
    card = await reviewer_chat(chat.platform).expect(lambda message: message.buttons, PATIENCE)
    await asyncio.sleep(0.1)
    clicked_at = time.monotonic()
    await card.click(chat.platform.user("reviewer"), "Approve", wait=False)
    return float((await chat.expect("Result: ", PATIENCE)).text.removeprefix("Result: ")) - clicked_at


if __name__ == "__main__":
    finish(measure())
