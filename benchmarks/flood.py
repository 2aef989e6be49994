"""A flood of messages while the model answers none: the backlog has to wait in the database, and not in memory.

python -m benchmarks.flood
"""

import asyncio
import itertools
import time

from benchmarks.report import Report, finish
from benchmarks.sites import direct_chat, open_site, say, until
from gateway.storage.db.tables import TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from tests.fakes import Telegram

CHATS, FIRST, ALL, BATCH = 200, 2_000, 20_000, 1_000
GROWS_BY = 1.05
MESSAGE = "Could you tell me where my order is? I placed it last week, and have heard nothing since. " * 20


async def measure() -> Report:
    telegram = Telegram()
    async with open_site(lambda: telegram) as site:
        chats = itertools.cycle([direct_chat(telegram, f"user{number}") for number in range(CHATS)])
        site.model.behaviour = lambda request: asyncio.Future()
        site.configure(model=site.model.settings | {"timeout": "1h"})
        process = await site.start()
        await site.connected()

        async def pour(count: int) -> None:
            for _ in range(count // BATCH):
                for chat in itertools.islice(chats, BATCH):
                    await say(chat, MESSAGE)
                await until(lambda: not telegram.updates.pending)

        await pour(FIRST)
        await until(lambda: len(site.model.requests) >= CHATS)
        began, before = time.monotonic(), process.megabytes
        await pour(ALL - FIRST)
        seconds, after = time.monotonic() - began, process.megabytes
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
