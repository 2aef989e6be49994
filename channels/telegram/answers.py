"""Notices and prompts. They go out in the background, so that a slow one holds up no update."""

import asyncio
import logging
from collections.abc import Coroutine

from aiogram import types
from aiogram.methods import AnswerCallbackQuery

from channels.backoff import backoff
from channels.choices import Question
from channels.contract import Host
from channels.events import Click, Notice, Place, Prompt
from channels.failures import ChannelError, Unavailable
from channels.markdown.parse import parse
from channels.markdown.plain import plain, utf16_length
from channels.markdown.tree import CodeBlock, Document, Link, Paragraph, Styled, Text
from channels.telegram import outbound
from channels.telegram.client import Client
from channels.telegram.render import Part, render_document

log = logging.getLogger(__name__)

LONGEST_ALERT = 200
MOST_IN_FLIGHT = 1000
PATIENCE_SECONDS = 3
SENT_DIRECTLY = "The full answer is for you alone, so it is in our direct chat."
NO_DIRECT_CHAT = "The full answer is for you alone. Send me a direct message, and then try again."


class Responder:
    """The sender of notices and prompts, which do not go through the outbox."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.peers: set[str] = set()  # who has written to the bot directly since the start
        self._tasks: set[asyncio.Task[None]] = set()
        self._prompting: dict[asyncio.Task[None], str] = {}

    def acknowledge(self, click: str, markdown: str = "") -> None:
        self._start(self._acknowledge(click, markdown))

    def reply(self, place: Place, message: str, author: str, notice: Notice) -> None:
        self._start(self._reply(place, message, author, notice))

    def prompt(self, host: Host, click: Click, prompt: Prompt) -> None:
        if task := self._start(self._prompt(host, click, prompt)):
            self._prompting[task] = click.place.channel
            task.add_done_callback(self._prompting.pop)

    async def question(self, host: Host, chat: str, message: str) -> Question | None:
        """What the bot asked in one of its messages, if that was a prompt."""
        # A quick reply can arrive before its prompt has been noted.
        if unsettled := [task for task, where in self._prompting.items() if where == chat]:
            await asyncio.wait(unsettled, timeout=PATIENCE_SECONDS)
        note = await host.recall(_key(chat, message))
        return Question.model_validate_json(note) if note else None

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=PATIENCE_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None] | None:
        if len(self._tasks) >= MOST_IN_FLIGHT:
            work.close()
            log.warning("Dropped an answer on Telegram: %d are already waiting", MOST_IN_FLIGHT)
            return None
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            unexpected = None if isinstance(error, ChannelError) else error
            log.warning("Could not answer on Telegram: %s", error, exc_info=unexpected)

    async def _acknowledge(self, click: str, markdown: str) -> None:
        text = alert_text(markdown)
        await self._client.call(AnswerCallbackQuery(callback_query_id=click, text=text, show_alert=bool(text)))

    async def _reply(self, place: Place, message: str, author: str, notice: Notice) -> None:
        markdown = notice.markdown
        if notice.in_public is not None and not place.peer:
            told = await self._tell_directly(author, markdown)
            markdown = f"{notice.in_public}\n\n{SENT_DIRECTLY if told else NO_DIRECT_CHAT}"
        first, *rest = render_document(parse(markdown))
        for part in (first.model_copy(update={"reply_to": message}), *rest):
            await self._send(place, part)

    async def _tell_directly(self, user: str, markdown: str) -> bool:
        """A bot cannot write first."""
        if user not in self.peers:
            return False
        try:
            for part in render_document(parse(markdown)):
                await self._send(Place(user, peer=user), part)
        except ChannelError:
            return False
        return True

    async def _prompt(self, host: Host, click: Click, prompt: Prompt) -> None:
        note = Question(user=click.author.id, value=prompt.value, place=click.place).model_dump_json()
        parts = render_document(_prompt_document(click, prompt))
        for part in parts:
            # `selective` opens the reply box only for the person whom the last part mentions.
            markup = types.ForceReply(selective=not click.place.peer) if part is parts[-1] else None
            await host.remember(_key(click.place.channel, await self._send(click.place, part, markup)), note)

    async def _send(self, place: Place, part: Part, markup: types.ForceReply | None = None) -> str:
        """These messages bypass the outbox, so they get their one retry here."""
        try:
            return await outbound.send(self._client, place, part, markup)
        except Unavailable as failure:
            await asyncio.sleep(failure.retry_after or backoff(1))
            return await outbound.send(self._client, place, part, markup)


def alert_text(markdown: str) -> str:
    text = plain(parse(markdown))
    if utf16_length(text) <= LONGEST_ALERT:
        return text
    return text.encode("utf-16-le")[: (LONGEST_ALERT - 1) * 2].decode("utf-16-le", "ignore") + "…"


def _key(chat: str, message: str) -> str:
    return f"prompt:{chat}:{message}"


def _prompt_document(click: Click, prompt: Prompt) -> Document:
    person = Link(f"tg://user?id={click.author.id}", (Text(click.author.name),))
    return (
        Paragraph((Styled("bold", (Text(prompt.title),)),)),
        *((CodeBlock(prompt.initial),) if prompt.initial else ()),
        Paragraph((Text(f"{prompt.label}\n"), person, Text(", answer with a reply to this message."))),
    )
