"""`chat` without a terminal: each line is a message, and is answered before the next is read."""

import shlex
from collections.abc import Callable

from channels.content import Card
from gateway.app.console.chat_client import ChatClient
from gateway.core.threads import in_own_thread
from gateway.hitl.approvals.buttons import Choice
from seedgate.cli.chat_session import Session
from seedgate.cli.chat_text import Piece
from seedgate.cli.output import say


class Piped(Session):
    """A chat over pipes. No line can press a button: whoever wrote the input has not seen the card."""

    def __init__(self, client: ChatClient, read_line: Callable[[], bytes]) -> None:
        super().__init__(client)
        self._read_line = read_line

    def show(self, pieces: list[Piece]) -> None:
        say("".join(text for _, text in pieces))

    def how_to_decide(self, card: Card, number: int) -> str:
        choice = Choice.parse(card.buttons[0].value)
        config = shlex.quote(str(self.client.runtime.project.path))
        command = f", or run: seedgate approvals approve {choice.approval} -c {config}" if choice else ""
        return f"Decide in the console, or in `seedgate chat {self.client.chat}` at a terminal{command}"

    async def converse(self) -> None:
        await self._settle()
        while line := await in_own_thread(self._read_line):
            if text := line.decode(errors="replace").strip():
                await self.say(text)
                await self._settle()

    async def _settle(self) -> None:
        await self.look()
        while self.busy:
            await self.pause()
            await self.look()
