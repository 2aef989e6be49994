"""Every kind of work through every interface: the time until the user has the whole answer.

python -m benchmarks.interfaces [--database URL] [--synapse] [--only WORDS]

As it goes, it prints each cell's first run, which includes what is loaded on first use, and the gateway's CPU time.
"""

import argparse
import asyncio
import contextlib
import re
import socket
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

import aiohttp

from benchmarks.interfaces import clients, workloads
from benchmarks.interfaces.clients import Client, Unsupported
from benchmarks.interfaces.workloads import PLAIN, WITH_SEARCH, Workload
from benchmarks.report import Report, finish
from benchmarks.sites import Process, Site, empty_database, open_site
from benchmarks.tools import LOOKUPS
from tests.fakes import PLATFORMS, Platform
from tests.gateway.features.mcp.support import Warehouse
from tests.gateway.features.mcp.tracker import running_tracker
from tests.synapse import server

TOOLS = [*(each.name for each in LOOKUPS), "dump", "pay", "ask_user", "read_channel", "shell_execute"]


def configure(site: Site, database: str | None, port: int, tracker: str, **more: object) -> None:
    for name in ("warehouse", "files", "handbook"):
        (site.folder / name).mkdir(exist_ok=True)
    for number in range(20):
        (site.folder / "handbook" / f"handbook{number}.md").write_text(f"Where is my order? {workloads.prose(5_000)}")
    mcp = {
        "warehouse": Warehouse(site.folder / "warehouse").settings,
        "tracker": {"url": tracker, "auth": "person", "trusted": True},
    }
    keys = {"benchmark": {"key": clients.API_KEY, "seeds": [clients.SEED]}}
    gateway = {
        "http": {"port": port, "token": clients.CONSOLE_TOKEN, "keys": keys},
        "tools": {"modules": ["benchmarks.tools"], "workspace": "files", "mcp": mcp},
        "embeddings": site.model.settings | {"name": "openai/fake-embedding"},
    }
    staff = workloads.staff_room(site)
    seed = {
        "tools": [*TOOLS, "warehouse_*", "tracker_*"],
        "rules": [{"tool": "pay", "tier": 3}, {"tool": ["shell_execute", "launch_agency"], "tier": 1}],
        "security": {"permissions": {"shell": True}},
        "steering": True,
        "agencies": {"launch": True},
        "handoff": {"to": f"slack:{staff.id}", "staff": [f"slack:user:{staff.platform.user('mei').id}"]},
        "read_from": [f"{platform.name}:{platform.room('incidents').id}" for platform in site.platforms[1:3]],
    }
    site.configure(database=database, gateway=gateway, **seed, **more)


async def measure_cell(gateway: Process, client: Client, title: str, workload: Workload, runs: int) -> str:
    seconds, cpu = [], []
    for _ in range(1 + runs):
        await client.begin()
        before = gateway.cpu_seconds
        try:
            seconds.append(await workload(client))
        except Unsupported:
            return ""
        cpu.append(gateway.cpu_seconds - before)
    first, usual, busy = (f"{1000 * each:,.0f}" for each in (seconds[0], median(seconds[1:]), median(cpu[1:])))
    print(f"{client.name}: {title}: {usual} ms, first {first}, CPU with set-up {busy}", file=sys.stderr)
    return usual


def clients_of(site: Site, http: aiohttp.ClientSession) -> list[Client]:
    return [
        *(clients.PlatformClient(site, platform) for platform in site.platforms),
        clients.ConsoleClient(site, http),
        clients.TerminalClient(site),
        clients.LibraryClient(site),
        *(clients.ApiClient(site, http, stream) for stream in (False, True)),
    ]


async def measure(database: str | None, synapse: bool, only: str, runs: int) -> Report:
    cells: defaultdict[str, dict[str, str]] = defaultdict(dict)
    async with contextlib.AsyncExitStack() as stack:
        kinds: list[Callable[[], Platform]] = list(PLATFORMS)
        if synapse:
            from benchmarks.homeserver import Homeserver  # it needs the extra `matrix`

            server.install()
            kinds.append(partial(Homeserver, stack.enter_context(server.Synapse.running()), [], []))
        tracker = stack.enter_context(running_tracker()).endpoint
        site, port = await stack.enter_async_context(open_site(*kinds)), _free_port()
        http = await stack.enter_async_context(aiohttp.ClientSession(f"http://127.0.0.1:{port}", raise_for_status=True))
        searching = {"memory": True, "knowledge": ["../handbook"], "discovery": True}
        for rows, features in ((PLAIN, {"discovery": False}), (WITH_SEARCH, searching)):
            configure(site, database, port, tracker, **features)
            gateway = await site.start()
            await site.connected()
            for client in clients_of(site, http):
                async with client.stack:
                    for title, workload in rows.items():
                        if re.search(only, f"{client.name}: {title}"):
                            cells[title][client.name] = await measure_cell(gateway, client, title, workload, runs)
            gateway.child.terminate()
            await gateway.child.wait()
            await asyncio.sleep(0.1)  # for the fakes to notice
        names = [client.name for client in clients_of(site, http)]
    report = Report(*names)
    for title, row in cells.items():
        report.add(title, *(row.get(name, "") for name in names))
    return report


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", metavar="URL", type=empty_database, help="an empty Postgres database")
    parser.add_argument("--synapse", action="store_true", help="add Matrix, on a real homeserver")
    parser.add_argument("--only", default="", help="a regular expression, such as 'Slack: A tool'")
    parser.add_argument("--runs", type=int, default=3, help="of each cell, after the first")
    given = parser.parse_args()
    finish(measure(given.database, given.synapse, given.only, max(given.runs, 1)))
