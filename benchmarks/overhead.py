"""The gateway beside the floor, a bare aiogram + litellm bot that sends the same tools and history.

python -m benchmarks.overhead
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from benchmarks.report import Report, finish
from benchmarks.sites import INSTRUCTIONS, Process, Site, direct_chat, open_site, time_turn
from benchmarks.tools import LOOKUPS
from channels.content import Asked
from channels.events import Place
from gateway.basics.people import Actor
from gateway.loop.turn import Item, Turn
from gateway.places import address_of, conversation_id
from gateway.store.documents import Origin
from gateway.store.tables import Conversation, TurnRow, TurnStatus
from gateway.store.transaction import Tx, new_id
from tests.fakes import Chat, Telegram

WITHIN = 2
STARTS, SINGLE_TURNS, BURSTS, CHATS_AT_ONCE = 3, 100, 3, 100
EARLIER_TURNS = 20

QUESTION = "Could you tell me where my order is? I placed it last week, and have heard nothing since."
ANSWER = "Your order left the warehouse this morning, and should arrive on Friday. " * 4
ASKED, ANSWERED = {"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}


@dataclass
class Contender:
    """No chat is used twice, so every turn has exactly the same history."""

    site: Site
    start: Callable[[], Awaitable[Process]]
    chats: list[Chat]
    samples: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    async def restart(self) -> None:
        for process in self.site.processes:
            await process.kill()
        process = await self.start()
        await time_turn(self.chats.pop(), QUESTION)
        self.samples["start"].append(time.monotonic() - process.started_at)
        await asyncio.sleep(0.5)
        self.samples["memory"].append(process.megabytes)

    async def one_turn(self) -> None:
        self.samples["turn"].append(1000 * await time_turn(self.chats.pop(), QUESTION))
        await asyncio.sleep(0.02)  # what follows the answer must not run into the other's turn

    async def burst(self) -> None:
        began = time.monotonic()
        await asyncio.gather(*(time_turn(self.chats.pop(), QUESTION) for _ in range(CHATS_AT_ONCE)))
        self.samples["burst"].append(CHATS_AT_ONCE / (time.monotonic() - began))
        await asyncio.sleep(0.3)

    def prompts(self) -> set[str]:
        """All that the model was sent, but for the system prompt, which tells the time."""
        sent = ((request.messages[1:], request.raw["tools"]) for request in self.site.model.requests)
        return {json.dumps(each, sort_keys=True) for each in sent}


def _chats(site: Site) -> list[Chat]:
    site.model.behaviour = lambda request: ANSWER
    return [direct_chat(site.platforms[0], f"user{n}") for n in range(STARTS + SINGLE_TURNS + BURSTS * CHATS_AT_ONCE)]


def floor_on(site: Site) -> Contender:
    settings = {
        "model": site.model.settings,
        "account": site.platforms[0].settings,
        "tools": [each.schema for each in LOOKUPS],
        "messages": [{"role": "system", "content": INSTRUCTIONS}, *[ASKED, ANSWERED] * EARLIER_TURNS],
    }
    (site.folder / "floor.json").write_text(json.dumps(settings))
    return Contender(site, partial(site.spawn, "benchmarks.floor"), _chats(site))


def gateway_on(site: Site) -> Contender:
    chats = _chats(site)
    site.configure(tools=[each.name for each in LOOKUPS], stream=False)
    with site.store() as store:
        for chat in chats:
            store.write_now(_write_history, chat)
    return Contender(site, site.start, chats)


def _write_history(tx: Tx, chat: Chat) -> None:
    """Straight into the database: playing that many turns would take minutes."""
    account, place = chat.platform.name, Place(chat.id, None, chat.id)
    address, person = address_of(account, place), Actor(id=f"{account}:user:{chat.id}", name=chat.name)
    talk, times = conversation_id(account, address), {"first_sent_at": tx.now, "last_sent_at": tx.now}
    tx.insert(Conversation, id=talk, seed=account, account=account, place=place, counter=EARLIER_TURNS, **times)
    items = Item(message=ASKED, author=person), Item(message=ANSWERED)
    row = {"conversation": talk, "person": person.id, "status": TurnStatus.ENDED, "created_at": tx.now}
    for position in range(1, EARLIER_TURNS + 1):
        turn = Turn(id=new_id(), seed=account, requester=person, address=str(address), request=QUESTION, items=items)
        origin = Origin(asked=Asked(message=str(position), user=chat.id))
        tx.insert(TurnRow, id=turn.id, position=position, origin=origin, turn=turn, **row)


def compare(floor: Contender, gateway: Contender) -> Report:
    report = Report("Floor", "Seedgate", "Ratio")
    for key, measure, form in (
        ("turn", "One turn, median", "{:.1f} ms"),
        ("burst", f"{CHATS_AT_ONCE} chats at once", "{:.0f} turns/s"),
        ("start", "Start to first answer", "{:.1f} s"),
        ("memory", "Idle memory", "{:.0f} MB"),
    ):
        theirs, ours = median(floor.samples[key]), median(gateway.samples[key])
        ratio = ours / theirs
        target, met = (f"≥ {1 / WITHIN}×", ratio >= 1 / WITHIN) if key == "burst" else (f"≤ {WITHIN}×", ratio <= WITHIN)
        report.add(measure, form.format(theirs), form.format(ours), f"{ratio:.2f}×", target=target, met=met)
    return report


async def measure() -> Report:
    async with open_site(Telegram) as one, open_site(Telegram) as other:
        floor, gateway = floor_on(one), gateway_on(other)
        steps = [Contender.restart] * STARTS + [Contender.one_turn] * SINGLE_TURNS + [Contender.burst] * BURSTS
        for number, step in enumerate(steps):
            for contender in (floor, gateway) if number % 2 else (gateway, floor):
                await step(contender)
    if len(floor.prompts() | gateway.prompts()) != 1:
        raise RuntimeError("The floor and the gateway did not send the same tools and history.")
    return compare(floor, gateway)


if __name__ == "__main__":
    finish(measure())
