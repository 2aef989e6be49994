"""A flood of messages while the model answers none: the backlog has to wait in the database, and not in memory.

python -m benchmarks.flood
"""

import asyncio
import itertools
import time

from benchmarks.report import Report, finish
from benchmarks.sites import direct_chat, open_site, say, until
from gateway.store.tables import TurnRow, TurnStatus
from gateway.store.transaction import Tx
from tests.fakes import Telegram

CHATS, FIRST, ALL, BATCH = 200, 2_000, 20_000, 1_000
GROWS_BY = 1.05
MESSAGE = "Could you tell me where my order is? I placed it last week, and have heard nothing since. " * 20


async def measure() -> Report:
    async with open_site(Telegram) as site:
        (platform,) = site.platforms
        chats = itertools.cycle([direct_chat(platform, f"user{number}") for number in range(CHATS)])
        site.model.behaviour = lambda request: asyncio.Future()
        site.configure()
        process = await site.start()
        await site.connected()

        async def pour(count: int) -> float:
            for _ in range(count // BATCH):
                last = [await say(next(chats), MESSAGE) for _ in range(BATCH)][-1]
                await until(lambda last=last: last.acked_in is not None)
            return process.megabytes

        await pour(FIRST)
        await until(lambda: len(site.model.requests) >= CHATS)
        began, before = time.monotonic(), process.megabytes
        after, seconds = await pour(ALL - FIRST), time.monotonic() - began
        with site.store() as store:
            stored = store.read_now(Tx.count, TurnRow, TurnRow.status != TurnStatus.ENDED)

    report = Report("Result")
    report.add("Messages waiting in the database", f"{stored:,}", target=f"{ALL:,}", met=stored == ALL)
    report.add("Stored and acknowledged", f"{(ALL - FIRST) / seconds:,.0f} messages/s")
    title, figure = f"Memory: {FIRST:,} → {ALL:,} waiting", f"{before:.0f} MB → {after:.0f} MB"
    report.add(title, figure, target=f"≤ {GROWS_BY}×", met=after <= before * GROWS_BY)
    return report


if __name__ == "__main__":
    finish(measure())
