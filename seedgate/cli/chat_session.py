"""A terminal's view of one chat: it follows the message store, and shows each change once."""

import asyncio
from abc import ABC, abstractmethod

from channels.content import Card, File, Reply
from gateway.app.console.chat_client import ChatClient
from gateway.app.console.local_worker import LocalWorker
from gateway.app.console.views import MESSAGES_AT_ONCE
from gateway.core.clock import Clock
from gateway.runtime import web_messages
from gateway.storage.db.tables import ConsoleMessage
from gateway.storage.db.transaction import Tx, new_id
from seedgate.cli.chat_text import QUIET, Piece, card_pieces, piece, reply_pieces, status_pieces

WHILE_BUSY = 0.03
WHILE_IDLE = 0.3


class Session(ABC):
    """A terminal's view of a chat.

    `cards` has every card shown so far, as it is now. Their order never changes, so it numbers them.
    """

    def __init__(self, client: ChatClient) -> None:
        self.client, self.seed = client, client.runtime.project.seeds[client.place.channel]
        self.cards: dict[str, Card] = {}
        self.draft: Reply | None = None
        self.busy = False
        self._local_worker, self._looking = LocalWorker(client), asyncio.Lock()
        self._version, self._own = 0, new_id(8)
        self._became_busy = asyncio.Event()

    @abstractmethod
    def show(self, pieces: list[Piece]) -> None: ...

    @abstractmethod
    def how_to_decide(self, card: Card, number: int) -> str: ...

    @abstractmethod
    async def converse(self) -> None:
        """Take input until there is no more."""

    async def run(self) -> None:
        tasks: list[asyncio.Task[None]] = []
        try:
            self._version, still_open = await self.client.runtime.store.read(self._start)
            await self._local_worker.check(needed=True)
            for row in still_open:
                self._take(row)
            tasks += [asyncio.create_task(self.converse()), asyncio.create_task(self._follow())]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._local_worker.close()

    async def say(self, text: str) -> None:
        await self.client.say(f"{self._own}-{new_id(8)}", text)
        await self.look()

    async def look(self) -> None:
        async with self._looking:
            self.busy, changed = await self.client.runtime.store.read(self._news)
            for row in changed:
                self._version = max(self._version, row.version)
                self._take(row)
            if self.busy:
                self._became_busy.set()
            await self._local_worker.check(needed=self.busy)

    async def pause(self) -> None:
        if not self.busy:
            self._became_busy.clear()
            await Clock().wait(self._became_busy, WHILE_IDLE)  # a screen goes by real time
        await asyncio.sleep(WHILE_BUSY)

    async def _follow(self) -> None:
        while True:
            await self.look()
            await self.pause()

    def _start(self, tx: Tx) -> tuple[int, list[ConsoleMessage]]:
        version, recent = (
            web_messages.version(tx),
            tx.find(ConsoleMessage, "-id", MESSAGES_AT_ONCE, chat=self.client.chat),
        )
        return version, [row for row in reversed(recent) if isinstance(row.content, Card) and row.content.buttons]

    def _news(self, tx: Tx) -> tuple[bool, list[ConsoleMessage]]:
        return self.client.is_busy(tx), self.client.changed_since(tx, self._version)

    def _take(self, row: ConsoleMessage) -> None:
        match row.content:
            case Reply(markdown=text) if row.from_person:
                if self._own not in row.key:  # it was said in a browser, or in another terminal
                    self.show([piece(QUIET, f"› {text}")])
            case Reply(unfinished=True):
                self.draft = row.content
            case Reply():
                self.draft = None
                self.show(reply_pieces(row.content))
            case Card(purpose="progress"):
                self._take_progress(row.content)
            case Card(purpose="question", buttons=options) if options:
                self.show(card_pieces(row.content, f"Type your answer: {' / '.join(each.label for each in options)}"))
            case Card(purpose="request"):
                self._take_card(row.key, row.content)
            case File(name=name):
                self.show([piece(QUIET, f"The file {name} is in this chat in the console, to download.")])
            case None:
                self.draft = None

    def _take_progress(self, card: Card) -> None:
        """A terminal has Ctrl-C for Stop, and shows the cards that a turn waits for."""
        self.draft = Reply(markdown="", unfinished=True, activity=card.status) if card.unfinished else None

    def _take_card(self, key: str, card: Card) -> None:
        before, self.cards[key] = self.cards.get(key), card
        if card.buttons and (before is None or before.buttons != card.buttons):  # an edit makes new buttons
            self.show(card_pieces(card, self.how_to_decide(card, list(self.cards).index(key) + 1)))
        elif before is None or before.status != card.status:
            self.show(status_pieces(card, before))
