"""The people and the model of the chaos benchmark. Each message carries a ticket, which its effect and reply repeat."""

import asyncio
import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from benchmarks.sites import Site, asker, direct_chat, reviewer_chat, say, until
from benchmarks.tools import LEDGER
from gateway.pipeline.turns.calls import OVERTAKEN
from tests.fakes import Chat, Message, ModelRequest, Platform, ToolCall, User
from tests.fakes.model.exchange import content_text

TICKET = re.compile(r"(chat|charge|refund|ask|handoff) (t\d+)")
REPLY = re.compile(r"^About (t\d+)\b(?:.* outcome: (\w+)\.$)?", re.MULTILINE)
QUESTION = "Shall I go on with {}?"
FOR_STAFF = "Are you there, for {}?"
FOLLOWING = 0.2
HANDOFF_EVERY = 40
TOOL_SECONDS = 0.2


@dataclass
class Ticket:
    """`kind` is `chat`, `ask`, `handoff`, or a tool: `charge` runs at once, and `refund` needs approval."""

    id: str
    kind: str
    chat: Chat

    @property
    def text(self) -> str:
        return f"Please {self.kind} {self.id}"

    @property
    def outcomes(self) -> list[str | None]:
        """One for each reply that its chat shows. None is a reply that was never finished."""
        lines = (line for message in self.chat.replies for line in REPLY.finditer(message.text))
        return [line[2] for line in lines if line[1] == self.id]

    @property
    def joined(self) -> bool:
        """Whether it was answered in the turn of an earlier ticket."""
        return any(f"\nAbout {self.id}:" in message.text for message in self.chat.replies)

    @property
    def questions(self) -> int:
        return sum(QUESTION.format(self.id) in message.text for message in self.chat.replies)


def draw_tickets(rng: random.Random, chats: list[Chat], count: int, handoffs: bool) -> list[Ticket]:
    """Some follow straight on the one before in its chat, so that they steer its turn or answer its question."""
    tickets: list[Ticket] = []
    for number, kind in enumerate(rng.choices(("chat", "charge", "refund", "ask"), weights=(45, 45, 5, 5), k=count)):
        follows = tickets and tickets[-1].kind != "chat" and rng.random() < FOLLOWING
        tickets.append(Ticket(f"t{number}", kind, tickets[-1].chat if follows else rng.choice(chats)))
    for number in range(HANDOFF_EVERY // 2, count, HANDOFF_EVERY) if handoffs else ():  # each silences a chat
        tickets[number] = Ticket(f"t{number}", "handoff", direct_chat(rng.choice(chats).platform, f"customer{number}"))
    return tickets


def play_model(request: ModelRequest) -> str | ToolCall:
    """Works through each ticket of the turn, and answers with a line for each."""
    answers = [
        at for at, each in enumerate(request.messages) if each["role"] == "assistant" and not each.get("tool_calls")
    ]
    turn = request.messages[max(answers, default=0) + 1 :]
    said = (content_text(each["content"]) for each in turn if each["role"] != "assistant")
    kinds = {ticket: kind for text in said for kind, ticket in TICKET.findall(text)}
    calls = (call["function"]["arguments"] for each in turn for call in each.get("tool_calls") or ())
    told = (content_text(each["content"]) for each in turn if each["role"] == "tool")
    ended = [(call, result) for call, result in zip(calls, told, strict=True) if result != OVERTAKEN.text]
    lines = []
    for ticket, kind in kinds.items():
        result = next((result for call, result in ended if re.search(rf"\b{ticket}\b", call)), None)
        if kind == "handoff":
            return ToolCall("hand_off", {"reason": f"It is about {ticket}."})
        if result is None and kind == "ask":
            return ToolCall("ask_user", {"question": QUESTION.format(ticket), "options": ["Yes", "No"]})
        if result is None and kind != "chat":
            return ToolCall(kind, {"ticket": ticket, "seconds": TOOL_SECONDS})
        done = result is None or result == "done" or result.startswith("They ")
        outcome = "done" if done else "unknown" if "unknown" in str(result).lower() else "failed"
        lines.append(f"About {ticket}: here is an answer long enough to be streamed, and its outcome: {outcome}.")
    return "\n\n".join(lines) or "Hello."


def effects(site: Site) -> Counter[str]:
    ledger = site.folder / LEDGER
    return Counter(ledger.read_text().split() if ledger.exists() else ())


async def review(site: Site, platform: Platform) -> NoReturn:
    """Approves every call, and settles unknown outcomes by the ledger."""

    def choose(card: Message) -> str:
        ran = any(ticket in effects(site) for ticket in re.findall(r"\bt\d+\b", card.text))
        return ("It ran" if ran else "It did not run") if "Outcome unknown" in card.text else "Approve"

    await _press_buttons([reviewer_chat(platform)], lambda card: (platform.user("reviewer"), choose(card)))


async def answer_questions(chats: list[Chat]) -> NoReturn:
    """By a click, unless the next ticket in that chat has answered first."""
    await _press_buttons(chats, lambda message: (asker(message.chat), "Yes"))


async def serve_customer(ticket: Ticket, room: Chat) -> None:
    """The staff answer only once the customer's second message is relayed, so a loss either way leaves no reply."""

    def holding(text: str) -> list[Message]:
        return [message for message in room.replies if text in message.text]

    staff, asked = room.platform.user("staff"), FOR_STAFF.format(ticket.id)
    while not await until(lambda: holding(f"It is about {ticket.id}.")):
        pass  # its ticket may be among the last
    card = holding(f"It is about {ticket.id}.")[0]
    await say(ticket.chat, asked)
    if await until(lambda: holding(asked)):
        await room.say(staff, f"About {ticket.id}: the staff's answer, and its outcome: done.", thread=card.id)
        await until(lambda: ticket.outcomes)
        await _press(card, staff, "Hand back")


async def _press(message: Message, user: User, label: str) -> None:
    """An acknowledged click is never repeated."""
    while any(button.label == label for button in message.buttons):
        if message.chat.platform.online and (await message.click(user, label)).acked_in is not None:
            return
        await asyncio.sleep(0.5)


async def _press_buttons(chats: list[Chat], choose: Callable[[Message], tuple[User, str]]) -> NoReturn:
    async with asyncio.TaskGroup() as pressing:
        while True:
            for message in [message for chat in chats for message in chat.unread if message.buttons]:
                del message.chat.unread[message]
                pressing.create_task(_press(message, *choose(message)))
            await asyncio.sleep(0.1)
