"""One process and two on Postgres. It starts a server of its own, and so needs Postgres's programs.

python -m benchmarks.processes [CHATS_AT_ONCE]
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.histories import ANSWER, QUESTION, chats_with_history
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import Site, open_site, time_turn, until
from benchmarks.tools import LOOKUPS
from gateway.storage.queue import leases
from tests.fakes import Chat, Telegram
from tests.postgres import Server, find_programs

WARM_UP, SINGLE_TURNS, BURSTS, CHATS_AT_ONCE = 10, 30, 3, 100


async def add_process(site: Site) -> None:
    await site.start()
    with site.store() as store:
        if not await until(lambda: len(store.read_now(leases.serving)) == len(site.processes)):
            raise RuntimeError("A process did not start.")
    await site.connected()


async def burst(chats: list[Chat], count: int) -> float:
    """Turns a second."""
    began = time.monotonic()
    await asyncio.gather(*(time_turn(chats.pop(), QUESTION) for _ in range(count)))
    rate = count / (time.monotonic() - began)
    await asyncio.sleep(0.5)
    return rate


async def measure_on(url: str, at_once: int) -> Report:
    report = Report("One turn, median", f"{at_once} chats at once")
    async with open_site(Telegram) as site:
        site.model.behaviour = lambda request: ANSWER
        site.configure(database=url, tools=[each.name for each in LOOKUPS], stream=False)
        chats = chats_with_history(site, site.platforms[0], 2 * (WARM_UP + SINGLE_TURNS + BURSTS * at_once))
        for title in ("One process", "Two processes"):
            await add_process(site)
            await burst(chats, WARM_UP)
            singles = []
            for _ in range(SINGLE_TURNS):
                singles.append(await time_turn(chats.pop(), QUESTION))
                await asyncio.sleep(0.05)
            rates = [await burst(chats, at_once) for _ in range(BURSTS)]
            report.add(title, milliseconds(median(singles)), f"{median(rates):.0f} turns/s")
    return report


async def measure(at_once: int) -> Report:
    if not (programs := find_programs()):
        raise SystemExit("Postgres's programs (initdb, pg_ctl) were not found.")
    with tempfile.TemporaryDirectory(prefix="seedgate-pg-", dir="/tmp") as folder:  # a socket's path has to be short
        server = Server(programs, Path(folder))
        server.start()
        try:
            with server.empty_schema() as url:
                return await measure_on(url, at_once)
        finally:
            server.stop()


if __name__ == "__main__":
    finish(measure(int(sys.argv[1]) if sys.argv[1:] else CHATS_AT_ONCE))
