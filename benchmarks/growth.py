"""Whether a turn slows down as the data grows, and how the gateway bears many conversations at once.

python -m benchmarks.growth [SHARE_OF_FULL_SIZE]
"""

import asyncio
import resource
import sys
from collections.abc import Mapping, Sequence
from statistics import median

from sqlalchemy import func, insert, literal, select, true
from sqlmodel import SQLModel

from benchmarks.histories import ANSWER, QUESTION, chats_with_history
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import PATIENCE, Site, direct_chat, open_site, say, time_turn, until
from benchmarks.tools import LOOKUPS
from gateway.storage.db.tables import AuditEntry, Conversation, InboxEntry, OutboundMessage, TurnRow
from gateway.storage.db.transaction import Tx, table_of
from tests.fakes import Chat, ModelRequest, Telegram, ToolCall

FEW_CONVERSATIONS, FEW_MESSAGES, MANY, WAITING, AT_ONCE = 1_000, 100, 100_000, 2_000, 100
TURNS, WITHIN, LONGEST_STALL = 35, 1.2, 0.1
TOOLS = [each.name for each in LOOKUPS]

# The columns that set one conversation's rows apart from another's.
KEYS: Mapping[type[SQLModel], tuple[str, ...]] = {
    Conversation: ("id",),
    TurnRow: ("id", "conversation"),
    InboxEntry: ("key",),
    OutboundMessage: ("chat", "topic", "key"),
    AuditEntry: ("about",),
}


def multiply(tx: Tx, copies: int) -> None:
    """Copy the rows that one real turn left."""
    numbers = select(literal(1).label("n")).cte(recursive=True)
    numbers = numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < copies))
    for table, keys in KEYS.items():
        rows = table_of(table)
        columns = [column for column in rows.c if column.name in keys or not column.primary_key]
        values = [func.printf("%d %s", numbers.c.n, each) if each.name in keys else each for each in columns]
        tx.connection.execute(insert(rows).from_select(columns, select(*values).join_from(rows, numbers, true())))


async def fill(site: Site, conversations: int, messages: int) -> tuple[list[Chat], list[Chat]]:
    """Returns the chats to time: many with 20 turns each, and the long one over and over."""
    platform = site.platforms[0]
    site.model.behaviour = lambda request: ANSWER
    site.configure(tools=TOOLS, stream=False)
    await site.start()
    await time_turn(direct_chat(platform, "first"), QUESTION)
    await asyncio.sleep(1)
    for process in site.processes:
        await process.kill()
    with site.store() as store:
        store.write_now(multiply, conversations)
    usual = chats_with_history(site, platform, TURNS)
    (long,) = chats_with_history(site, platform, 1, messages // 2, name="talker")
    await site.start()
    await time_turn(long, QUESTION)  # this has a long history summarised
    await asyncio.sleep(1)
    return usual, [long] * TURNS


async def side_by_side(small: Sequence[Chat], large: Sequence[Chat]) -> tuple[float, float]:
    samples: tuple[list[float], list[float]] = [], []
    for pair in zip(small, large, strict=True):
        for chat, times in zip(pair, samples, strict=True):
            times.append(await time_turn(chat, QUESTION))
            await asyncio.sleep(0.03)
    return median(samples[0]), median(samples[1])


async def measure_sizes(report: Report, many: int) -> None:
    async with open_site(Telegram) as one, open_site(Telegram) as other:
        small, large = await asyncio.gather(fill(one, FEW_CONVERSATIONS, FEW_MESSAGES), fill(other, many, many))
        titles = f"{FEW_CONVERSATIONS:,} → {many:,} conversations", f"{FEW_MESSAGES} → {many:,} messages in one"
        for title, *chats in zip(titles, small, large, strict=True):
            before, after = await side_by_side(*chats)
            figures = f"{milliseconds(before, 1)} → {milliseconds(after, 1)} ({after / before:.2f}×)"
            report.add(f"A turn: {title}", figures, target=f"≤ {WITHIN}×", met=after <= before * WITHIN)


class SlowModel:
    """It holds back the answer to `wait` until it is let go."""

    def __init__(self) -> None:
        self.held: list[asyncio.Event] = []

    async def __call__(self, request: ModelRequest) -> str | ToolCall:
        if request.last_user == "stall":
            return (
                request.tool_results[-1].text if request.messages[-1]["role"] == "tool" else ToolCall("longest_stall")
            )
        if request.last_user == "wait":
            self.held.append(let_go := asyncio.Event())
            await let_go.wait()
        return ANSWER


async def longest_stall(site: Site) -> float:
    await say(chat := direct_chat(site.platforms[0], "watcher"), "stall")
    return float((await chat.expect("", PATIENCE)).text)


async def measure_load(report: Report, waiting: int) -> None:
    def add_stall(load: str, seconds: float) -> None:
        target = f"≤ {milliseconds(LONGEST_STALL)}"
        report.add(f"Longest stall, {load}", milliseconds(seconds), target=target, met=seconds <= LONGEST_STALL)

    async with open_site(Telegram) as site:
        site.model.behaviour = model = SlowModel()
        patient = site.model.settings | {"timeout": "10m"}
        site.configure(gateway={"model": patient}, tools=[*TOOLS[:-1], "longest_stall"], stream=False)
        chats = chats_with_history(site, site.platforms[0], waiting)
        process = await site.start()
        await longest_stall(site)
        await asyncio.gather(*(time_turn(chat, QUESTION) for chat in chats[:AT_ONCE]))
        add_stall(f"{len(chats[:AT_ONCE])} chats at once", await longest_stall(site))

        before = process.megabytes
        for chat in chats:
            await say(chat, "wait")
        await until(lambda: len(model.held) >= waiting)
        held = len(model.held)
        report.add(
            "Conversations waiting on the model at once", f"{held:,}", target=f"{waiting:,}", met=held == waiting
        )
        report.add("Memory, before → with them waiting", f"{before:.0f} MB → {process.megabytes:.0f} MB")
        add_stall(f"{waiting:,} chats at once", await longest_stall(site))
        for let_go in model.held:
            let_go.set()
            await asyncio.sleep(0.005)
        await asyncio.gather(*(chat.expect("warehouse", PATIENCE) for chat in chats))
        add_stall("as their answers come, 200 a second", await longest_stall(site))


async def measure(share: float) -> Report:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # each waiting call has a socket, at both ends
    report = Report("Result")
    await measure_sizes(report, int(MANY * share))
    await measure_load(report, int(WAITING * share))
    return report


if __name__ == "__main__":
    finish(measure(float(sys.argv[1]) if sys.argv[1:] else 1))
