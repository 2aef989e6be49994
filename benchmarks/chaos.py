"""Turns through kills, dropped connections and 429s. It counts what was lost and what was doubled.

python -m benchmarks.chaos [--database URL] [--synapse]
"""

import argparse
import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks.chaos_actors import (
    FOR_STAFF,
    Ticket,
    answer_questions,
    draw_tickets,
    effects,
    play_model,
    review,
    serve_customer,
)
from benchmarks.report import Report, finish
from benchmarks.sites import PATIENCE, Process, Site, direct_chat, empty_database, open_site, say, time_turn, until
from gateway.storage.db.store import Store
from gateway.storage.db.tables import AccountState, Delivery, OutboundMessage, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases
from tests.fakes import PLATFORMS, Chat, Platform
from tests.synapse import server

MOST_UNANSWERED = 40
SENT_IN_OUTAGE = 10
TURNS_PER_FAULT = 10
RESUMES_WITHIN = 15
PEOPLE = [f"user{number}" for number in range(16)]
ROOMS = [f"room{number}" for number in range(4)]


class Storm:
    """The seed fixes the messages and the order of faults. Where in a turn a fault lands is up to the machine."""

    def __init__(self, site: Site, store: Store, rng: random.Random, processes: int) -> None:
        self._site, self._store, self._rng, self._process_count = site, store, rng, processes
        self._serving: list[Process] = []
        self._unanswered: list[Ticket] = []
        self.resumed_in: list[float] = []

    async def open(self, chats: list[Chat]) -> None:
        """Every chat says hello: after an outage, a bot can catch up only on the direct chats that it knows."""
        self._serving = [await self._site.start() for _ in range(self._process_count)]
        await self._site.connected()
        await asyncio.gather(*(time_turn(chat, "Hello") for chat in chats))

    async def blow(self, tickets: list[Ticket], kills: int) -> None:
        """Each kill falls in the later half of its own share of the tickets, so it finds a process at work."""
        share, waiting = len(tickets) // max(kills, 1), tickets[::-1]
        kill_at = {share * n + self._rng.randrange(share // 2, share - SENT_IN_OUTAGE) for n in range(kills)}
        while waiting:
            if len(tickets) - len(waiting) in kill_at:
                await self._kill([waiting.pop() for _ in range(SENT_IN_OUTAGE)])
                continue
            if not await until(lambda: self._count_unanswered() < MOST_UNANSWERED):
                self._unanswered.clear()  # they will be counted as lost
            await self._send(waiting.pop())

    async def settle(self) -> None:
        """A double may come after the last answer, so this waits for the queues to empty too."""
        await until(lambda: not self._count_unanswered() and self._store.read_now(_is_idle))

    async def _send(self, ticket: Ticket) -> None:
        if self._rng.random() < 1 / TURNS_PER_FAULT:
            platform = self._rng.choice(self._site.platforms)
            faults = platform.drop_connection, platform.swallow_reply, platform.rate_limit, self._site.model.rate_limit
            self._rng.choice(faults)()
        self._unanswered.append(ticket)
        await say(ticket.chat, ticket.text)
        await asyncio.sleep(self._rng.uniform(0, 0.08))

    async def _kill(self, sent_meanwhile: list[Ticket]) -> None:
        """A new process is started at once, as a supervisor would."""
        victim = self._serving.pop(self._rng.randrange(len(self._serving)))
        await victim.kill()
        killed_at = time.monotonic()
        self._serving.append(await self._site.start())
        for ticket in sent_meanwhile:
            await self._send(ticket)
        await until(self._has_resumed)
        self.resumed_in.append(time.monotonic() - killed_at)
        await until(lambda: len(self._store.read_now(self._live)) == self._process_count)

    def _has_resumed(self) -> bool:
        def all_claims_are_live(tx: Tx) -> bool:
            owners = {turn.owner for turn in tx.find(TurnRow, status=TurnStatus.RUNNING)}
            return owners | {account.owner for account in tx.find(AccountState)} <= self._live(tx)

        return all(each.online for each in self._site.platforms) and self._store.read_now(all_claims_are_live)

    def _live(self, tx: Tx) -> set[str]:
        """A dead process's lease outlasts it, so leases are matched to processes by the pid in their label."""
        pids = tuple(f":{process.child.pid}" for process in self._serving)
        return {lease.id for lease in leases.serving(tx) if lease.label.endswith(pids)}

    def _count_unanswered(self) -> int:
        self._unanswered = [ticket for ticket in self._unanswered if not any(ticket.outcomes)]
        return len(self._unanswered)


def _is_idle(tx: Tx) -> bool:
    return not (
        tx.get(OutboundMessage, status=Delivery.DUE) or tx.get(TurnRow, status=(TurnStatus.QUEUED, TurnStatus.RUNNING))
    )


def stats(tickets: list[Ticket], ran: Counter[str], relayed: Sequence[str] = ()) -> Report:
    names = sorted({ticket.chat.platform.name for ticket in tickets}, reverse=True)
    report = Report(*(name.title() for name in names))

    def row(measure: str, count: Callable[[Ticket], int], target: str = "", held_on: list[str] = names) -> None:
        totals = {name: sum(count(each) for each in tickets if each.chat.platform.name == name) for name in names}
        report.add(measure, *totals.values(), target=target, met=not (target and any(map(totals.get, held_on))))

    row("Messages", lambda ticket: 1)
    row("Messages that joined a running turn", lambda ticket: ticket.joined)
    row("Questions", lambda ticket: ticket.questions > 0)
    row("Hand-offs", lambda ticket: ticket.kind == "handoff")
    row("Side effects", lambda ticket: ran[ticket.id])
    row("Lost messages", lambda ticket: not any(ticket.outcomes), "0")
    row("Repeated side effects", lambda ticket: max(ran[ticket.id] - 1, 0), "0")
    row("Side effects missing, and not reported as unknown", partial(_is_missing, ran), "0")
    row("Doubled relays", lambda ticket: max(sum(FOR_STAFF.format(ticket.id) in each for each in relayed) - 1, 0), "0")
    row("Unknown outcomes", lambda ticket: "unknown" in ticket.outcomes)
    held_on = [name for name in names if name != "telegram"]  # which cannot recognise a repeated send
    target = f"0 on {' and '.join(map(str.title, held_on))}"
    row("Doubled replies", lambda ticket: len(ticket.outcomes[1:]), target, held_on)
    row("Doubled questions", lambda ticket: max(ticket.questions - 1, 0), target, held_on)
    return report


def _is_missing(ran: Counter[str], ticket: Ticket) -> bool:
    return ticket.kind in ("charge", "refund") and not ran[ticket.id] and "unknown" not in ticket.outcomes


async def measure(
    turns: int, kills: int, seed: int, database: str | None = None, kinds: Sequence[Callable[[], Platform]] = PLATFORMS
) -> Report:
    rng = random.Random(seed)
    async with open_site(*kinds) as site, asyncio.TaskGroup() as group:
        chats = [direct_chat(platform, name) for platform in site.platforms for name in PEOPLE]
        chats += [platform.room(name) for platform in site.platforms for name in ROOMS]
        staff = next((platform.room("staff") for platform in site.platforms if platform.name == "slack"), None)
        tickets = draw_tickets(rng, chats, turns, handoffs=staff is not None)
        handed = [ticket for ticket in tickets if ticket.kind == "handoff"]
        handoff = staff and {"to": f"slack:{staff.id}", "staff": [f"slack:user:{staff.platform.user('staff').id}"]}
        site.model.behaviour, site.model.before_chunk = play_model, lambda number: asyncio.sleep(0.02)
        tools, rules = ["charge", "refund", "ask_user"], [{"tool": "charge", "tier": 1}]
        site.configure(database=database, tools=tools, rules=rules, steering=True, handoff=handoff)
        people = [group.create_task(review(site, platform)) for platform in site.platforms]
        people.append(group.create_task(answer_questions(chats)))
        people += [group.create_task(serve_customer(ticket, staff)) for ticket in handed if staff]
        with site.store() as store:
            storm = Storm(site, store, rng, processes=2 if database else 1)
            await storm.open([*chats, *(ticket.chat for ticket in handed)])
            await storm.blow(tickets, kills)
            await storm.settle()
        for person in people:
            person.cancel()
        verifier = await site.spawn("seedgate", "audit", "verify")
        verified = await asyncio.wait_for(verifier.child.wait(), PATIENCE) == 0
        report = stats(tickets, effects(site), [message.text for message in staff.replies] if staff else ())

    blank = [""] * (len(kinds) - 1)
    report.add("Audit chain", "verifies" if verified else "is broken", *blank, target="verifies", met=verified)
    if database and kills:
        slowest = max(storm.resumed_in)
        title, target = f"Work resumes after a kill, slowest of {kills}", f"≤ {RESUMES_WITHIN} s"
        report.add(title, f"{slowest:.1f} s", *blank, target=target, met=slowest <= RESUMES_WITHIN)
    return report


async def measure_on_synapse(turns: int, kills: int, seed: int, database: str | None = None) -> Report:
    from benchmarks.homeserver import Homeserver  # it needs the extra `matrix`

    server.install()
    with server.Synapse.running() as synapse:
        return await measure(turns, kills, seed, database, [partial(Homeserver, synapse, PEOPLE, ROOMS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--database",
        metavar="URL",
        type=empty_database,
        help="an empty Postgres database, which two processes will share",
    )
    parser.add_argument("--synapse", action="store_true", help="play on a real Matrix homeserver, not on the fakes")
    given = parser.parse_args()
    if not 0 <= given.kills <= given.turns // (3 * SENT_IN_OUTAGE) or given.turns < 3 * SENT_IN_OUTAGE:
        parser.error(f"give at least {3 * SENT_IN_OUTAGE} turns, and as many for each kill")
    finish((measure_on_synapse if given.synapse else measure)(given.turns, given.kills, given.seed, given.database))


if __name__ == "__main__":
    main()
