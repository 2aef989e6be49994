"""Notices and prompts. They go out in the background, so that a rate limit holds up no event."""

import asyncio
import hashlib
import logging

from channels.backoff import backoff
from channels.choices import Question, prompt_document
from channels.events import Notice, Place, Prompt, User
from channels.failures import ChannelError, Unavailable
from channels.markdown.parse import parse
from channels.markdown.tree import Document
from channels.matrix.outbound import Sender
from channels.matrix.render import render_document
from channels.matrix.wire import QUESTION, Json

log = logging.getLogger(__name__)

MOST_IN_FLIGHT = 200
ATTEMPTS = 8
CLOSING_SECONDS = 2
SENT_DIRECTLY = "The full answer is for you alone, so it is in our direct chat."


class Responder:
    """The sender of notices and prompts, which do not go through the outbox."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._tasks: set[asyncio.Task[None]] = set()

    def respond(self, event: str, place: Place, author: User, response: Notice | Prompt, quote: bool = True) -> None:
        """Answer an event. Its id is the transaction id, so an event that is read twice is answered once."""
        if len(self._tasks) >= MOST_IN_FLIGHT:
            log.warning("Dropped an answer on Matrix: %d are already waiting", MOST_IN_FLIGHT)
            return
        self._tasks.add(task := asyncio.create_task(self._respond(event, place, author, response, quote)))
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _respond(self, event: str, place: Place, author: User, response: Notice | Prompt, quote: bool) -> None:
        fields: Json = {"msgtype": "m.notice", "m.mentions": {"user_ids": [author.id]}}
        try:
            if isinstance(response, Prompt):
                question = Question(user=author.id, value=response.value, place=place).model_dump(mode="json")
                document, fields = prompt_document(response, author.name), fields | {QUESTION: question}
            elif response.in_public is None or place.peer:
                document = parse(response.markdown)
            else:
                await self._send(Place("", peer=author.id), parse(response.markdown), f"{event} direct", None, fields)
                document = parse(f"{response.in_public}\n\n{SENT_DIRECTLY}")
            await self._send(place, document, event, event if quote else None, fields)
        except ChannelError as failure:
            log.warning("Could not answer on Matrix: %s", failure)

    async def _send(self, place: Place, document: Document, topic: str, reply_to: str | None, fields: Json) -> None:
        for number, part in enumerate(render_document(document)):
            part.reply_to = reply_to
            key = hashlib.sha256(f"{topic} {number}".encode()).hexdigest()[:32]
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    await self._sender.send(place, part, key, extra=fields)
                    break
                except Unavailable as failure:
                    if attempt == ATTEMPTS:
                        raise
                    await asyncio.sleep(failure.retry_after or backoff(attempt))
