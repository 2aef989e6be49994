"""How soon a click is acknowledged under load, and what pending approvals cost.

python -m benchmarks.approvals
"""

import asyncio
import math
import time
from collections.abc import Mapping
from statistics import median
from typing import Any

from sqlalchemy import insert, select
from sqlmodel import SQLModel

from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, direct_chat, open_site, reviewer_chat, say, time_turn, until
from gateway.storage.db.tables import Approval, CallRow, Conversation, Delivery, OutboundMessage, Status, TurnRow
from gateway.storage.db.transaction import Tx, table_of
from tests.fakes import PLATFORMS, Chat, Message, ModelRequest, Platform, Telegram, ToolCall
from tests.fakes.interaction import Interaction

RUNNING, CLICKS, ACKNOWLEDGED_WITHIN = 100, 12, 1.0
PENDING, STARTS, TURNS, SLOWER_BY = 10_000, 3, 100, 1.1
STORY = "Once upon a time there was a gateway. " * 8 + "The end."

# The columns that tie one request's rows together, and that set it apart from any other.
KEYS: Mapping[type[SQLModel], tuple[str, ...]] = {
    Conversation: ("id",),
    TurnRow: ("id", "conversation", "waits_on"),
    CallRow: ("id", "turn", "approval"),
    Approval: ("id", "subject", "conversation"),
    OutboundMessage: ("topic", "key"),
}


def play_model(request: ModelRequest) -> str | ToolCall:
    """A message names a tool, and the answer is that tool's result."""
    name, _, ticket = request.last_user.partition(" ")
    if name == "story":
        return STORY
    if request.tool_results:
        return f"Result: {request.tool_results[0].text}"
    return ToolCall(name, {"ticket": ticket} if ticket else {})


def configure(site: Site, stream: bool) -> None:
    site.model.behaviour = play_model
    site.configure(tools=["charge", "refund", "census"], rules=[{"tool": "charge", "tier": 1}], stream=stream)


async def request_card(platform: Platform, number: int) -> Message:
    await say(direct_chat(platform, f"asker{number}"), f"refund t{number}")
    return await reviewer_chat(platform).expect(lambda message: message.buttons, PATIENCE)


async def slowest_click(platform: Platform) -> float:
    """The first click comes right behind a hundred messages, and the others while their answers stream."""
    cards = await asyncio.gather(*(request_card(platform, number) for number in range(CLICKS)))
    chats = [direct_chat(platform, f"user{number}") for number in range(RUNNING)]
    clicks: list[Interaction] = []

    async def keep_busy(chat: Chat) -> None:
        while len(clicks) < CLICKS:
            await time_turn(chat, "story", "The end.")

    async with asyncio.TaskGroup() as group:
        for chat in chats:
            group.create_task(keep_busy(chat))
        await asyncio.sleep(0.05)
        for card in cards:
            clicks.append(await card.click(platform.user("reviewer"), "Approve", wait=False))
            await asyncio.sleep(0.7)
    return max(math.inf if click.acked_in is None else click.acked_in for click in clicks)


async def measure_clicks(report: Report) -> None:
    async with open_site(*PLATFORMS) as site:
        configure(site, stream=True)
        await site.start()
        await site.connected()
        site.model.before_chunk = lambda number: asyncio.sleep(0.05)
        for platform in site.platforms:
            slowest = await slowest_click(platform)
            title = f"{platform.name.title()}: slowest click while {RUNNING} turns run"
            target = f"≤ {milliseconds(ACKNOWLEDGED_WITHIN)}"
            report.add(title, milliseconds(slowest), target=target, met=slowest <= ACKNOWLEDGED_WITHIN)


def multiply(tx: Tx, total: int) -> None:
    """Copy the rows of the one real request, each copy in a conversation of its own."""
    for table, keys in KEYS.items():
        for row in tx.connection.execute(select(table_of(table))).mappings().all():
            same: dict[str, Any] = {name: value for name, value in row.items() if name != "id"}
            copies = [same | {key: f"{row[key]}-{number}" for key in keys} for number in range(1, total)]
            tx.connection.execute(insert(table_of(table)), copies)


async def fill(site: Site) -> None:
    process = await site.start()
    await request_card(site.platforms[0], 0)
    await direct_chat(site.platforms[0], "asker0").expect("needs approval", PATIENCE)
    with site.store() as store:
        await until(lambda: not store.read_now(Tx.count, OutboundMessage, OutboundMessage.status == Delivery.DUE))
        await process.kill()
        store.write_now(multiply, PENDING)
        if store.read_now(Tx.count, Approval, Approval.status == Status.PENDING) != PENDING:
            raise RuntimeError("The approvals were not copied.")


async def time_start(site: Site, number: int) -> float:
    for earlier in site.processes:
        await earlier.kill()
    process = await site.start()
    await time_turn(direct_chat(site.platforms[0], f"first{number}"), "charge t0")
    return time.monotonic() - process.started_at


async def time_charge(site: Site, number: int) -> float:
    await asyncio.sleep(0.01)
    return await time_turn(direct_chat(site.platforms[0], f"user{number}"), "charge t0", "Result: done")


async def count_tasks_and_timers(site: Site) -> int:
    """The least of several counts, since a routine job may be halfway through."""
    chat, counts = direct_chat(site.platforms[0], "counter"), []
    for _ in range(5):
        await say(chat, "census")
        counts.append(int((await chat.expect("Result:", PATIENCE)).text.split()[-1]))
    return min(counts)


async def measure_pending(report: Report) -> None:
    async with open_site(Telegram) as empty, open_site(Telegram) as full:
        sites = (empty, full)
        for site in sites:
            configure(site, stream=False)
        await fill(full)
        starts = [[await time_start(site, number) for site in sites] for number in range(STARTS)]
        turns = [[await time_charge(site, number) for site in sites] for number in range(TURNS)]
        without, with_them = [await count_tasks_and_timers(site) for site in sites]

    for title, pairs, pick, digits in (("A turn, median", turns, median, 1), ("A start, quickest", starts, min, 0)):
        before, after = (pick(samples) for samples in zip(*pairs, strict=True))
        figure = f"{milliseconds(before, digits)} → {milliseconds(after, digits)} ({after / before:.2f}×)"
        report.add(
            f"{title}: 0 → {PENDING:,} pending", figure, target=f"≤ {SLOWER_BY}×", met=after <= before * SLOWER_BY
        )
    title = f"Tasks and timers: 0 → {PENDING:,} pending"
    report.add(title, f"{without} → {with_them}", target="none for each", met=with_them - without < 10)


async def measure() -> Report:
    report = Report("Result")
    await measure_clicks(report)
    await measure_pending(report)
    return report


if __name__ == "__main__":
    finish(measure())
