"""`chat` at a terminal. The prompt stays open while an answer grows above it, so /stop always works."""

import re
import shutil

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.key_binding import KeyBindings

from channels.content import Button, Card, Reply
from channels.events import Notice, Prompt
from gateway.app.console.chat_client import ChatClient
from gateway.pipeline.inbound.commands import described
from seedgate.cli.chat_session import Session
from seedgate.cli.chat_text import QUIET, Piece, piece, reply_pieces

_PRESS = re.compile(r"(/\S+)(?:\s+([0-9]{1,9}))?")


def command_of(button: Button) -> str:
    return "/" + "-".join(button.label.lower().split())


class Prompted(Session):
    def __init__(self, client: ChatClient) -> None:
        super().__init__(client)
        completer = WordCompleter(self._commands, sentence=True)
        self._prompt: PromptSession[str] = PromptSession(
            self._above_cursor, completer=completer, complete_while_typing=False, erase_when_done=True
        )

    def show(self, pieces: list[Piece]) -> None:
        print_formatted_text(FormattedText([*pieces, ("", "\n")]))

    def how_to_decide(self, card: Card, number: int) -> str:
        alone = sum(bool(each.buttons) for each in self.cards.values()) == 1
        return "  ".join(command_of(button) + ("" if alone else f" {number}") for button in card.buttons)

    async def look(self) -> None:
        before = self.busy, self.draft
        await super().look()
        if (self.busy, self.draft) != before:
            self._prompt.app.invalidate()

    async def run(self) -> None:
        about = f"  {self.seed.settings.description or ''}\n/help lists the commands. Ctrl-D leaves."
        self.show([piece("bold", self.seed.name), piece(QUIET, about)])
        await super().run()

    async def converse(self) -> None:
        while (text := await self._read()) is not None:
            if text:
                self.show([("bold ansigreen", "› "), piece("bold", text)])
                if not await self._press(text):
                    await self.say(text)

    async def _read(self) -> str | None:
        try:
            return (await self._prompt.prompt_async(handle_sigint=False)).strip()
        except KeyboardInterrupt:
            if not self.busy:
                return None
            await self.client.stop()
            return ""
        except EOFError:
            return None

    def _above_cursor(self) -> FormattedText:
        pieces = FormattedText()
        if self.busy:
            lines = list(split_lines(FormattedText(reply_pieces(self.draft)))) if self.draft else []
            for line in lines[-(shutil.get_terminal_size().lines // 3) :]:  # all of it is printed when it is finished
                pieces += [*line, ("", "\n")]
            pieces.append(piece(QUIET, f"{self.seed.name} is working. Ctrl-C stops that.\n"))
        pieces.append(("bold ansigreen", "› "))
        return pieces

    def _commands(self) -> list[str]:
        buttons = (command_of(button) for card in self.cards.values() for button in card.buttons)
        names = (*described(self.client.runtime.project, [self.seed]), *self.seed.skills.commands)
        return list(dict.fromkeys([*buttons, *(f"/{name}" for name in names)]))

    async def _press(self, text: str) -> bool:
        """Returns whether the text names a button. Where it could mean several, nothing is pressed."""
        if not (match := _PRESS.fullmatch(text.lower())):
            return False
        offers = {
            number: (card, button)
            for number, card in enumerate(self.cards.values(), 1)
            for button in card.buttons
            if command_of(button) == match[1]
        }
        meant = [button for number, (_, button) in offers.items() if not match[2] or int(match[2]) == number]
        if len(meant) == 1:
            await self._decide(meant[0])
        elif offers:
            choices = (f"\n{match[1]} {number}  {card.summary or card.title}" for number, (card, _) in offers.items())
            self.show([piece("", f"Which one?{''.join(choices)}")])
        return bool(offers)

    async def _decide(self, button: Button) -> None:
        answer = await self.client.press(button.value)
        if isinstance(answer, Prompt) and (text := await self._ask(answer)) is not None:
            answer = await self.client.press(answer.value, text)
        if isinstance(answer, Notice):
            self.show(reply_pieces(Reply(markdown=answer.markdown)))
        await self.look()

    async def _ask(self, prompt: Prompt) -> str | None:
        keys = KeyBindings()
        keys.add("enter")(lambda event: event.current_buffer.validate_and_handle())
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
        box: PromptSession[str] = PromptSession(multiline=True, key_bindings=keys, erase_when_done=True)
        heading = [piece("bold", prompt.label), (QUIET, "  Enter submits, Alt-Enter adds a line, Ctrl-C cancels.\n")]
        try:
            return await box.prompt_async(FormattedText(heading), default=prompt.initial, handle_sigint=False)
        except (KeyboardInterrupt, EOFError):
            return None
