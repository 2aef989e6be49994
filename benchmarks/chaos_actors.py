"""The people and the model of the chaos benchmark. Each message carries a ticket, which its effect and reply repeat."""

import asyncio
import random
import re
from collections import Counter
from dataclasses import dataclass
from typing import NoReturn

from benchmarks.sites import Site, reviewer_chat
from benchmarks.tools import LEDGER
from tests.fakes import Chat, Message, ModelRequest, Platform, ToolCall

TICKET = re.compile(r"(chat|charge|refund) (t\d+)")
REPLY = re.compile(r"About (t\d+)\b(?:.* outcome: (\w+)\.$)?", re.DOTALL)
TOOL_SECONDS = 0.2


@dataclass
class Ticket:
    """`kind` is `chat`, or the tool that it asks for: `charge` runs at once, and `refund` needs approval."""

    id: str
    kind: str
    chat: Chat

    @property
    def text(self) -> str:
        return f"Please {self.kind} {self.id}"

    @property
    def outcomes(self) -> list[str | None]:
        """One for each reply that its chat shows. None is a reply that was never finished."""
        replies = (REPLY.match(message.text.strip()) for message in self.chat.replies)
        return [reply[2] for reply in replies if reply and reply[1] == self.id]


def draw_tickets(rng: random.Random, chats: list[Chat], count: int) -> list[Ticket]:
    kinds = rng.choices(("chat", "charge", "refund"), weights=(50, 45, 5), k=count)
    return [Ticket(f"t{number}", kind, rng.choice(chats)) for number, kind in enumerate(kinds)]


def play_model(request: ModelRequest) -> str | ToolCall:
    if not (asked := TICKET.search(request.last_user)):
        return "Hello."
    kind, ticket = asked.groups()
    if kind != "chat" and not request.tool_results:
        return ToolCall(kind, {"ticket": ticket, "seconds": TOOL_SECONDS})
    result = request.tool_results[0].text.lower() if request.tool_results else "done"
    outcome = "unknown" if "unknown" in result else "done" if result == "done" else "failed"
    return f"About {ticket}: here is an answer that is long enough to be streamed, and its outcome: {outcome}."


def effects(site: Site) -> Counter[str]:
    ledger = site.folder / LEDGER
    return Counter(ledger.read_text().split() if ledger.exists() else ())


async def review(site: Site, platform: Platform) -> NoReturn:
    """Approves every call, and settles unknown outcomes by the ledger. An acknowledged click is never repeated."""
    chat = reviewer_chat(platform)

    async def decide(card: Message) -> None:
        ran = any(ticket in effects(site) for ticket in re.findall(r"\bt\d+\b", card.text))
        button = card.button(("It ran" if ran else "It did not run") if "Outcome unknown" in card.text else "Approve")
        while card.buttons:
            if platform.online and (await card.click(platform.user("reviewer"), button)).acked_in is not None:
                return
            await asyncio.sleep(0.5)

    async with asyncio.TaskGroup() as deciding:
        while True:
            for card in [message for message in chat.unread if message.buttons]:
                del chat.unread[card]
                deciding.create_task(decide(card))
            await asyncio.sleep(0.1)
