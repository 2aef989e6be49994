"""Hands one update to the gateway, whether it came by polling or by webhook."""

import logging

from aiogram import types
from pydantic import ValidationError

from channels.contract import Host
from channels.events import Event, Message, Notice, Prompt, Renumbered, Response, Submission
from channels.failures import Unavailable
from channels.telegram.answers import Responder
from channels.telegram.client import Client
from channels.telegram.inbound import read_click, read_message

log = logging.getLogger(__name__)

WANTED = ["message", "callback_query"]


def read_update(raw: object) -> types.Update | None:
    try:
        return types.Update.model_validate(raw)
    except ValidationError as error:
        # Only the field is named: the error's own text would put people's words in the log.
        field = ".".join(map(str, error.errors()[0]["loc"]))
        log.warning("Skipped an update from Telegram that cannot be read, at %r", field)
        return None


class Receiver:
    def __init__(self, client: Client, responder: Responder) -> None:
        self._client = client
        self._responder = responder

    async def take(self, host: Host, update: types.Update) -> None:
        """Returns once the update may be confirmed. Telegram delivers it again if this raises."""
        me = await self._client.me()
        try:
            if update.callback_query:
                await self._take_click(host, update.callback_query)
            elif update.message:
                await self._take_message(host, update.message, me)
        except Exception as error:
            raise Unavailable(f"an update could not be stored ({type(error).__name__})") from error

    async def _take_click(self, host: Host, query: types.CallbackQuery) -> None:
        click = read_click(query)
        response: Response = await host.receive(click) if click else None
        self._responder.acknowledge(query.id, response.markdown if isinstance(response, Notice) else "")
        if click and isinstance(response, Prompt):
            self._responder.prompt(host, click, response)

    async def _take_message(self, host: Host, raw: types.Message, me: types.User) -> None:
        if raw.chat.type == "private":
            self._responder.peers.add(str(raw.chat.id))
        try:
            event: Event | None = read_message(raw, me, lambda: host.commands)
        except Exception:
            # It would fail the same way each time, and keep every later update waiting.
            log.exception("Skipped a message from Telegram that cannot be read")
            return
        if isinstance(event, Message) and event.quoted and event.quoted.mine and raw.reply_to_message:
            event = await self._as_submission(host, event, str(raw.reply_to_message.message_id))
        if event is None:
            return
        response = await host.receive(event)
        if isinstance(response, Notice) and not isinstance(event, Renumbered):
            self._responder.reply(event.place, str(raw.message_id), event.author.id, response)

    async def _as_submission(self, host: Host, reply: Message, parent: str) -> Message | Submission | None:
        """A reply to a prompt counts only from the person who was asked, and is never part of the conversation."""
        question = await self._responder.question(host, reply.place.channel, parent)
        if question is None:
            return reply
        if question.user != reply.author.id:
            return None
        return Submission(reply.id, question.place, reply.author, question.value, reply.text)
