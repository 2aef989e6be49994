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

from benchmarks.audit import ANSWER, QUESTION
from benchmarks.report import Report, finish, milliseconds
from benchmarks.sites import Site, open_site, until
from channels.content import Asked, Reply
from gateway.agent.loop.turn import Item, Turn
from gateway.core.clock import utc
from gateway.core.people import Actor
from gateway.core.places import conversation_id
from gateway.features.usage.tables import COUNTS, UsageDay
from gateway.runtime import web_messages
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import CallRequest, Origin, Rationale
from gateway.storage.db.tables import Approval, AuditEntry, AuditText, ConsoleMessage, Kind, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id, table_of
from tests.fakes import Telegram

ENTRIES, SIGNED, LOADS, LOADS_UNDER = 1_000_000, 20_000, 5, 0.1
DAYS, PEOPLE, FAILS_EVERY = 90, 200, 50
SEED, TOKEN = "telegram", "only-for-benchmarks-0123456789"
ACTIONS = ("message", "verdict", "approval.opened", "vote", "approval.approved", "call.started", "call.ended", "answer")


def add_turn(tx: Tx, number: int) -> tuple[str, str]:
    """One with an approved call. Returns its id and its request's."""
    id, approval, tx.now = new_id(16), new_id(10), tx.now + 0.001
    person = Actor(id=f"telegram:user:{number % PEOPLE}", name=f"Émile {number % PEOPLE}")
    asked = Item(message={"role": "user", "content": QUESTION}, author=person)
    turn = Turn(id=id, seed=SEED, requester=person, address=person.id, request=QUESTION, items=(asked,)).say(ANSWER)
    common = {"conversation": conversation_id(SEED, person.id), "person": person.id, "created_at": tx.now}
    origin = Origin(asked=Asked(message="1", user="1"))
    request = CallRequest(requester=person, address=person.id, turn=id)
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
    for text in (QUESTION, ANSWER):
        web_messages.add(tx, f"{SEED}/{number % PEOPLE}", new_id(16), Reply(markdown=text), text == QUESTION)
    for action in ACTIONS if number % FAILS_EVERY else (*ACTIONS[:-1], "turn.failed"):
        ids = {"approval": approval} if action.startswith(("approval", "vote")) else {"turn": id}
        record(tx, action, SEED, person.id, PersonalText(person.id, ANSWER if action == "answer" else QUESTION), **ids)
    return id, approval


def multiply(tx: Tx, table: type[SQLModel], times: int, rows: int, *ids: str) -> None:
    """Signing a million entries would take minutes, so the database copies the first `rows`, under new `ids`."""
    columns = table_of(table).c
    serial = table_of(table).autoincrement_column
    originals = ~columns.id.contains("_", autoescape=True) if serial is None else serial <= rows
    for copy in range(1, times):
        changed = {name: literal(f"{copy}_") + columns[name] for name in ids}
        changed |= {} if serial is None else {serial.name: serial + copy * rows}
        copies = select(*(changed.get(column.name, column) for column in columns)).where(originals)
        tx.connection.execute(insert(table).from_select(columns.keys(), copies))


def fill(tx: Tx, entries: int) -> tuple[str, str]:
    """Returns the ids of the oldest turn and its request. The oldest and the newest entries are no copies."""
    signed = min(entries // 2, SIGNED)
    turns = [add_turn(tx, number) for number in range(signed // len(ACTIONS))]
    for table, *ids in ((AuditEntry, "about"), (AuditText,), (TurnRow, "id")):
        multiply(tx, table, entries // signed - 1, signed, *ids)
    multiply(tx, ConsoleMessage, entries // signed - 1, 2 * len(turns), "key")
    turns += [add_turn(tx, number) for number in range(signed // len(ACTIONS))]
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


async def raise_unless_expected(response: aiohttp.ClientResponse) -> None:
    if response.url.path != "/nowhere":
        response.raise_for_status()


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
            oldest, request = await asyncio.to_thread(store.write_now, fill, entries)
        await site.start()
        await until(lambda: url in site.log_tail())
        searches = ("q=nowhere", "q=nowhere&action=answer", "actor=nobody", "until=2020-01-01", "before=100")
        searches += ("q=ÉMILE+order", "q=ÉMILE+nowhere", "actor=ÉMILE+17", "seed=none", f"q={request[:6]}")
        of_turns = ("q=ÉMILE+order", "q=nowhere", "q=role", f"q={request}", "person=telegram:user:17", "person=nobody")
        of_turns += ("seed=none", "state=failed", "state=stopped", "state=answered&q=role", "until=2020-01-01")
        pages = ["/overview", "/inbox", f"/chat/{SEED}/17", f"/seeds/{SEED}", "/turns", f"/turns/{oldest}"]
        pages += ["/forged", f"/usage?days={DAYS}&by=person", "/audit", *(f"/audit?{each}" for each in searches)]
        pages += [*(f"/turns?{each}" for each in of_turns), "/schedules", "/nowhere", "/metrics"]
        pages += ["/conversations", *(f"/conversations?q={each}" for each in ("order", "nowhere", "order+nowhere"))]
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with aiohttp.ClientSession(url, headers=headers, raise_for_status=raise_unless_expected) as http:
            for path in pages:
                await add(http, path)
            await http.post("/verification")
            await add(http, "/audit", " while the chain is verified")
    return report


if __name__ == "__main__":
    finish(measure(int(sys.argv[1]) if sys.argv[1:] else ENTRIES))
