"""The gateway beside the floor, a bare aiogram + litellm bot that sends the same tools and history.

python -m benchmarks.overhead
"""

import asyncio
import contextlib
import json
import operator
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from benchmarks.histories import ANSWER, ANSWERED, ASKED, EARLIER_TURNS, QUESTION, chats_with_history
from benchmarks.report import Report, finish
from benchmarks.sites import INSTRUCTIONS, Process, Site, direct_chat, open_site, time_turn
from benchmarks.tools import LOOKUPS
from tests.fakes import Chat, Discord, Slack, Telegram

STARTS, SINGLE_TURNS, BURSTS, CHATS_AT_ONCE = 3, 200, 9, 100
CHATS = STARTS + SINGLE_TURNS + BURSTS * CHATS_AT_ONCE


@dataclass
class Contender:
    """No chat is used twice, so every turn has exactly the same history."""

    site: Site
    start: Callable[[], Awaitable[Process]]
    chats: list[Chat]
    samples: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    async def stop(self) -> None:
        for process in self.site.processes:
            await process.kill()

    async def restart(self) -> None:
        await self.stop()
        process = await self.start()
        await self.site.connected()
        await time_turn(self.chats.pop(), QUESTION)
        self.samples["start"].append(time.monotonic() - process.started_at)
        self.samples["start cpu"].append(process.cpu_seconds)
        await asyncio.sleep(0.5)
        self.samples["memory"].append(process.megabytes)

    async def one_turn(self) -> None:
        self.samples["turn"].append(1000 * await time_turn(self.chats.pop(), QUESTION))
        await asyncio.sleep(0.02)  # what follows the answer must not run into the other's turn

    async def burst(self) -> None:
        process = self.site.processes[-1]
        began, used = time.monotonic(), process.cpu_seconds
        await asyncio.gather(*(time_turn(self.chats.pop(), QUESTION) for _ in range(CHATS_AT_ONCE)))
        self.samples["burst"].append(CHATS_AT_ONCE / (time.monotonic() - began))
        await asyncio.sleep(0.3)
        self.samples["burst cpu"].append(1000 * (process.cpu_seconds - used) / CHATS_AT_ONCE)

    def prompts(self) -> set[str]:
        """All that the model was sent, but for the system prompt and the newest message, which tells the time."""
        sent = ((request.messages[1:-1], request.raw["tools"]) for request in self.site.model.requests)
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


def gateway_on(site: Site, chats: int = CHATS, provider: str = "openai") -> Contender:
    site.model.behaviour = lambda request: ANSWER
    model = site.model.settings | {"name": site.model.settings["name"].replace("openai", provider, 1)}
    site.configure(gateway={"model": model}, tools=[each.name for each in LOOKUPS], stream=False)
    return Contender(site, site.start, chats_with_history(site, site.platforms[0], chats))


async def alternate(step: Callable[[Contender], Awaitable[None]], times: int, contenders: Sequence[Contender]) -> None:
    for number in range(times):
        for contender in contenders if number % 2 else reversed(contenders):
            await step(contender)


def compare(floor: Contender, direct: Contender, litellm: Contender, slack: Contender, discord: Contender) -> Report:
    report = Report("Floor", "Through litellm", "Direct")
    for measure, key, form, gateway, bound in (
        ("One turn, median", "turn", "{:.1f} ms", direct, 1.0),
        (f"{CHATS_AT_ONCE} chats at once", "burst", "{:.0f} turns/s", direct, 1.0),
        ("Start to first answer, Telegram", "start", "{:.1f} s", direct, 0.5),
        ("Start to first answer, Slack", "start", "{:.1f} s", slack, 0.33),
        ("Start to first answer, Discord", "start", "{:.1f} s", discord, 0.33),
        ("Idle memory, Telegram", "memory", "{:.0f} MB", direct, 0.5),
        ("Idle memory, Slack", "memory", "{:.0f} MB", slack, 0.42),
        ("Idle memory, Discord", "memory", "{:.0f} MB", discord, 0.42),
        ("CPU time of a turn in a burst", "burst cpu", "{:.1f} ms", direct, None),
        ("CPU time of a start, Telegram", "start cpu", "{:.1f} s", direct, None),
        ("CPU time of a start, Slack", "start cpu", "{:.1f} s", slack, None),
        ("CPU time of a start, Discord", "start cpu", "{:.1f} s", discord, None),
    ):
        base, translated, ours = (median(each.samples[key]) for each in (floor, litellm, gateway))
        beside, figure = (f"{form.format(each)}, {each / base:.2f}×" for each in (translated, ours))
        sign, holds = ("≥", operator.ge) if key == "burst" else ("≤", operator.le)
        target, met = (f"{sign} {bound}×", holds(ours / base, bound)) if bound else ("", True)
        report.add(measure, form.format(base), beside if gateway is direct else "", figure, target=target, met=met)
    return report


async def measure() -> Report:
    async with contextlib.AsyncExitStack() as stack:
        sites = [await stack.enter_async_context(open_site(kind)) for kind in (*[Telegram] * 3, Slack, Discord)]
        # Only litellm knows `custom_openai`, and it takes the same way there as for the floor's `openai`.
        on_telegram = [floor_on(sites[0]), gateway_on(sites[1]), gateway_on(sites[2], provider="custom_openai")]
        elsewhere = [gateway_on(site, STARTS) for site in sites[3:]]
        await alternate(Contender.restart, STARTS, on_telegram + elsewhere)
        await alternate(Contender.stop, 1, elsewhere)
        await alternate(Contender.one_turn, SINGLE_TURNS, on_telegram)
        await alternate(Contender.burst, BURSTS, on_telegram)
    if len({prompt for each in on_telegram + elsewhere for prompt in each.prompts()}) != 1:
        raise RuntimeError("The floor and the gateway did not send the same tools and history.")
    return compare(*on_telegram, *elsewhere)


if __name__ == "__main__":
    finish(measure())
