"""The gateway beside the floor, a bare aiogram + litellm bot that sends the same tools and history.

python -m benchmarks.overhead
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from benchmarks import kinds
from benchmarks.histories import ANSWER, ANSWERED, ASKED, EARLIER_TURNS, QUESTION, chats_with_history
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import INSTRUCTIONS, Process, Site, direct_chat, open_site, time_turn
from benchmarks.tools import LOOKUPS
from tests.fakes import Chat, Telegram

STARTS, SINGLE_TURNS, BURSTS, CHATS_AT_ONCE = 3, 200, 9, 100
CHATS = STARTS + SINGLE_TURNS + BURSTS * CHATS_AT_ONCE


@dataclass
class Contender:
    """No chat is used twice, so every turn has exactly the same history."""

    site: Site
    start: Callable[[], Awaitable[Process]]
    chats: list[Chat]
    samples: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    async def restart(self) -> None:
        for process in self.site.processes:
            await process.kill()
        process = await self.start()
        await time_turn(self.chats.pop(), QUESTION)
        self.samples["start"].append(time.monotonic() - process.started_at)
        await asyncio.sleep(0.5)
        self.samples["memory"].append(process.megabytes)

    async def one_turn(self) -> None:
        self.samples["turn"].append(1000 * await time_turn(self.chats.pop(), QUESTION))
        await asyncio.sleep(0.02)  # what follows the answer must not run into the other's turn

    async def burst(self) -> None:
        began = time.monotonic()
        await asyncio.gather(*(time_turn(self.chats.pop(), QUESTION) for _ in range(CHATS_AT_ONCE)))
        self.samples["burst"].append(CHATS_AT_ONCE / (time.monotonic() - began))
        await asyncio.sleep(0.3)

    def prompts(self) -> set[str]:
        """All that the model was sent, but for the system prompt, which tells the time."""
        sent = ((request.messages[1:], request.raw["tools"]) for request in self.site.model.requests)
        return {json.dumps(each, sort_keys=True) for each in sent}


def floor_on(site: Site) -> Contender:
    settings = {
        "model": site.model.settings,
        "account": site.platforms[0].settings,
        "tools": [each.schema for each in LOOKUPS],
        "messages": [{"role": "system", "content": INSTRUCTIONS}, *[ASKED, ANSWERED] * EARLIER_TURNS],
    }
    (site.folder / "floor.json").write_text(json.dumps(settings))
    site.model.behaviour = lambda request: ANSWER
    chats = [direct_chat(site.platforms[0], f"user{number}") for number in range(CHATS)]
    return Contender(site, partial(site.spawn, "benchmarks.floor"), chats)


def gateway_on(site: Site) -> Contender:
    site.model.behaviour = lambda request: ANSWER
    site.configure(tools=[each.name for each in LOOKUPS], stream=False)
    return Contender(site, site.start, chats_with_history(site, site.platforms[0], CHATS))


def compare(floor: Contender, gateway: Contender) -> Report:
    report = Report("Floor", "Seedgate", "Ratio")
    for key, measure, form, bound in (
        ("turn", "One turn, median", "{:.1f} ms", 1.3),
        ("burst", f"{CHATS_AT_ONCE} chats at once", "{:.0f} turns/s", 0.8),
        ("start", "Start to first answer", "{:.1f} s", 1.1),
        ("memory", "Idle memory", "{:.0f} MB", 1.1),
    ):
        theirs, ours = median(floor.samples[key]), median(gateway.samples[key])
        ratio = ours / theirs
        target, met = (f"≥ {bound}×", ratio >= bound) if key == "burst" else (f"≤ {bound}×", ratio <= bound)
        report.add(measure, form.format(theirs), form.format(ours), f"{ratio:.2f}×", target=target, met=met)
    return report


async def measure() -> Report:
    async with open_site(Telegram) as one, open_site(Telegram) as other:
        floor, gateway = floor_on(one), gateway_on(other)
        steps = [Contender.restart] * STARTS + [Contender.one_turn] * SINGLE_TURNS + [Contender.burst] * BURSTS
        for number, step in enumerate(steps):
            for contender in (floor, gateway) if number % 2 else (gateway, floor):
                await step(contender)
    if len(floor.prompts() | gateway.prompts()) != 1:
        raise RuntimeError("The floor and the gateway did not send the same tools and history.")
    report = compare(floor, gateway)
    async for measure, seconds in kinds.medians():
        report.add(measure, "", milliseconds(seconds, 1), "")
    return report


if __name__ == "__main__":
    finish(measure())
