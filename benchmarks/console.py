"""How fast each page of the console loads over a long audit chain, also while that is being verified.

python -m benchmarks.console [ENTRIES]
"""

import asyncio
import socket
import sys
import time
from datetime import timedelta
from itertools import product
from statistics import median

import aiohttp
import yaml
from sqlalchemy import insert, literal, select
from sqlmodel import SQLModel

from benchmarks.audit import ANSWER, PERSON, QUESTION
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import Site, open_site, until
from channels.content import Asked
from gateway.agent.loop.turn import Turn
from gateway.core.clock import utc
from gateway.features.usage.tables import COUNTS, UsageDay
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import CallRequest, Origin, Rationale
from gateway.storage.db.tables import Approval, AuditEntry, AuditText, Kind, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id, table_of
from tests.fakes import Telegram

ENTRIES, SIGNED, LOADS, LOADS_UNDER = 1_000_000, 20_000, 5, 0.3
DAYS, PEOPLE = 90, 200
SEED, TOKEN = "telegram", "only-for-benchmarks-0123456789"
ACTIONS = ("message", "verdict", "approval.opened", "vote", "approval.approved", "call.started", "call.ended", "answer")


def add_turn(tx: Tx) -> str:
    """One with an approved call."""
    id, approval = new_id(16), new_id(10)
    turn = Turn(id=id, seed=SEED, requester=PERSON, address=PERSON.id, request=QUESTION).say(ANSWER)
    common = {"conversation": id, "person": PERSON.id, "created_at": tx.now}
    origin, request = Origin(asked=Asked(message="1", user="1")), CallRequest(requester=PERSON, address=PERSON.id)
    tx.insert(TurnRow, **common, id=id, position=1, status=TurnStatus.ENDED, origin=origin, turn=turn)
    about = {
        "subject": id,
        "seed": SEED,
        "request": request,
        "rationale": Rationale(),
        "reviewers": SEED,
        "arguments": {},
    }
    tx.insert(Approval, **common, **about, id=approval, kind=Kind.CALL, status=Status.APPROVED, tool="refund")
    for action in ACTIONS:
        ids = {"approval": approval} if action.startswith(("approval", "vote")) else {"turn": id}
        record(tx, action, SEED, PERSON.id, PersonalText(PERSON.id, ANSWER if action == "answer" else QUESTION), **ids)
    return id


def multiply(tx: Tx, table: type[SQLModel], times: int, rows: int, *ids: str) -> None:
    """Signing a million entries would take minutes, so the database copies the first `rows`, under new `ids`."""
    columns = table_of(table).c
    originals = columns.seq <= rows if "seq" in columns else ~columns.id.contains("_", autoescape=True)
    for copy in range(1, times):
        changed = {name: literal(f"{copy}_") + columns[name] for name in ids}
        changed |= {"seq": columns.seq + copy * rows} if "seq" in columns else {}
        copies = select(*(changed.get(column.name, column) for column in columns)).where(originals)
        tx.connection.execute(insert(table).from_select(columns.keys(), copies))


def fill(tx: Tx, entries: int) -> str:
    """Returns the id of the oldest turn."""
    signed = min(entries, SIGNED)
    turns = [add_turn(tx) for _ in range(signed // len(ACTIONS))]
    for table, *ids in ((AuditEntry, "about"), (AuditText,), (TurnRow, "id")):
        multiply(tx, table, entries // signed, signed, *ids)
    spent = dict.fromkeys(COUNTS, 100) | {"seed": SEED, "tenant": "", "model": "m", "role": "chat", "cost_usd": 0.1}
    days = [str(utc(tx.now).date() - timedelta(day)) for day in range(DAYS)]
    rows = [spent | {"day": day, "person": f"telegram:user:{n}"} for day, n in product(days, range(PEOPLE))]
    tx.connection.execute(insert(UsageDay), rows)
    tx.remember("usage days", '{"zone": "UTC"}')
    return turns[0]


def open_console(site: Site) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    file = site.folder / "gateway.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"http": {"port": port, "token": TOKEN}}))
    return f"http://127.0.0.1:{port}"


async def load(http: aiohttp.ClientSession, path: str) -> float:
    began = time.perf_counter()
    async with http.get(path) as response:
        await response.read()
    return time.perf_counter() - began


async def measure(entries: int) -> Report:
    report = Report(f"Median of {LOADS}")

    async def add(http: aiohttp.ClientSession, path: str, note: str = "") -> None:
        seconds, target = median([await load(http, path) for _ in range(LOADS)]), f"< {milliseconds(LOADS_UNDER)}"
        report.add(f"`{path}`{note}", milliseconds(seconds), target=target, met=seconds < LOADS_UNDER)

    async with open_site(Telegram) as site:
        site.configure()
        url = open_console(site)
        with site.store() as store:
            oldest = await asyncio.to_thread(store.write_now, fill, entries)
        await site.start()
        await until(lambda: url in site.log_tail())
        searches = ("q=nowhere", "q=nowhere&action=answer", "actor=nobody", "until=2020-01-01", "before=100")
        pages = ["/overview", "/inbox", f"/chat/{SEED}", f"/seeds/{SEED}", "/turns", f"/turns/{oldest}", "/schedules"]
        pages += ["/forged", f"/usage?days={DAYS}&by=person", "/audit", *(f"/audit?{each}" for each in searches)]
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with aiohttp.ClientSession(url, headers=headers, raise_for_status=True) as http:
            for path in pages:
                await add(http, path)
            await http.post("/verification")
            await add(http, "/audit", " while the chain is verified")
    return report


if __name__ == "__main__":
    finish(measure(int(sys.argv[1]) if sys.argv[1:] else ENTRIES))
