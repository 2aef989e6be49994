"""What 10,000 schedules cost an idle gateway, and how soon a run among them starts.

python -m benchmarks.schedules [SCHEDULES]
"""

import asyncio
import math
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import psutil
import yaml

from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import Process, Site, open_site, until
from gateway.features.proactive.schedules import timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx
from tests.fakes import ModelRequest, Telegram

SCHEDULES, PER_SEED = 10_000, 1000
IDLE_FOR, IDLE_SHARE = 30, 0.01
PROBES, APART, STARTS_WITHIN = 10, 1.3, 1.0
TOGETHER = 100
ROOM = "web:telegram"


def write_seeds(site: Site, count: int) -> None:
    """Each is weekly, in another zone than the gateway's, and days away."""
    day = (datetime.now(UTC).isoweekday() + 3) % 7
    entries = [
        {"name": f"s{n}", "cron": f"{n % 60} {n // 60 % 24} * * {day}", "timezone": "Europe/Berlin"}
        | {"prompt": "Sum up the week.", "to": ROOM}
        for n in range(count)
    ]
    for first in range(0, count, PER_SEED):
        seed = {"instructions": "Be brief.", "schedules": entries[first : first + PER_SEED]}
        (site.folder / "seeds" / f"many{first}.yaml").write_text(yaml.safe_dump(seed))


async def idle_share(process: Process) -> float:
    watched = psutil.Process(process.child.pid)
    watched.cpu_percent()
    await asyncio.sleep(IDLE_FOR)
    return float(watched.cpu_percent() / 100)


async def slowest_start(site: Site, store: Store, label: str, delays: Sequence[float]) -> float:
    """From a run's time to its request reaching the model. The runs are added from outside, as by another process."""
    now, asked = time.time(), dict[str, float]()
    due = {f"{label}{index}": now + delay for index, delay in enumerate(delays)}

    def play_model(request: ModelRequest) -> str:
        asked.setdefault(request.last_user, time.time())
        return "Nothing happened this week."

    def add(tx: Tx) -> None:
        for name, at in due.items():
            plan = Plan(timing=Timing(zone="UTC", at=at), grace=3600, to=(ROOM,), approve=False, prompt=name)
            timetable.put(tx, timetable.Key("telegram", name), plan)

    site.model.behaviour = play_model
    store.write_now(add)
    await until(lambda: asked.keys() >= due.keys())
    return max(asked.get(name, math.inf) - at for name, at in due.items())


async def measure(count: int) -> Report:
    report = Report("Result")
    async with open_site(Telegram) as site:
        site.configure()
        with site.store() as store:  # opened before the seeds are many, since opening reads them all
            write_seeds(site, count)
            process = await site.start()
            await site.connected()
            await until(lambda: store.read_now(Tx.count, Schedule) == count)
            await asyncio.sleep(2)
            share = await idle_share(process)
            first = await slowest_start(site, store, "first", [2])
            single = await slowest_start(site, store, "single", [2 + APART * n for n in range(PROBES)])
            together = await slowest_start(site, store, "together", [2] * TOGETHER)
    report.add(f"Idle with {count:,} schedules", f"{share:.2%} of a core", target="< 1%", met=share < IDLE_SHARE)
    for label, late in (("The process's first run starts", first), (f"The slowest of the next {PROBES}", single)):
        report.add(label, milliseconds(late), target="≤ 1,000 ms", met=late <= STARTS_WITHIN)
    report.add(f"The last of {TOGETHER} that are due together", milliseconds(together))
    return report


if __name__ == "__main__":
    finish(measure(int(sys.argv[1]) if sys.argv[1:] else SCHEDULES))
