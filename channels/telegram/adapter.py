"""One Telegram bot."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from aiogram.methods import GetChat, GetChatMember

from channels.contract import Adapter, Host, Rate, WebhookAnswer
from channels.events import Attachment, Place
from channels.findings import Finding
from channels.telegram import TelegramSettings, examining, menu, outbound
from channels.telegram.answers import Responder
from channels.telegram.client import Client
from channels.telegram.polling import Poller
from channels.telegram.render import Part, render
from channels.telegram.updates import Receiver
from channels.telegram.webhook import Webhook, secret_for

log = logging.getLogger(__name__)

GROUP_RATE = Rate(20, 60, counts_edits=False)  # the limit is stated for messages, and a card must not lag by a minute
DIRECT_RATE = Rate(10, 10)
TYPING_SECONDS = 4.5


class TelegramAdapter(Adapter[Part]):
    account_rate = Rate(30, 1)

    def __init__(self, settings: TelegramSettings, webhook_url: str | None) -> None:
        token = settings.token.get_secret_value().strip()
        self._client = Client(token, settings.api_url)
        self._webhook_url = webhook_url
        self._responder = Responder(self._client)
        receiver = Receiver(self._client, self._responder)
        self._delivery = (
            Webhook(self._client, receiver, webhook_url, secret_for(token))
            if settings.needs_http
            else Poller(self._client, receiver, self.timeouts)
        )

    async def listen(self, host: Host) -> None:
        if not (await self._client.me()).can_read_all_group_messages:
            log.warning(
                "The Telegram bot is in privacy mode, so it sees no @mentions in groups where it is not an admin. "
                "Turn that off with /setprivacy in @BotFather, and add the bot to each group again"
            )
        published = dict(host.commands)
        await menu.publish(self._client, published)
        keeping = asyncio.create_task(menu.keep_published(self._client, host, published))
        try:
            await self._delivery.run(host)
        finally:
            keeping.cancel()

    render = staticmethod(render)

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        """Telegram cannot tell whether an earlier attempt went through, so a retry may post twice."""
        return await outbound.send(self._client, place, part)

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await outbound.edit(self._client, place, message, part)

    async def delete(self, place: Place, message: str) -> None:
        await outbound.delete(self._client, place, message)

    async def close(self) -> None:
        await self._responder.close()
        await self._client.close()

    def chat_rate(self, place: Place) -> Rate:
        return GROUP_RATE if outbound.chat_of(place).startswith("-") else DIRECT_RATE

    async def show_working(self, place: Place, message: str) -> float:
        await outbound.show_typing(self._client, place)
        return TYPING_SECONDS

    async def is_public(self, room: str) -> bool:
        """Telegram has no team to hide a group from, so `lets_read` asks about each person."""
        return True

    async def lets_read(self, room: str, users: Collection[str]) -> bool:
        """Anyone can join a group that has a username."""
        if (await self._client.call(GetChat(chat_id=room))).username:
            return True
        ids = [int(user) for user in users if user.isdecimal()]
        members = [await self._client.call(GetChatMember(chat_id=room, user_id=id)) for id in ids]
        return any(each.status not in ("left", "kicked") and getattr(each, "is_member", True) for each in members)

    async def room_name(self, room: str) -> str | None:
        return (await self._client.call(GetChat(chat_id=room))).title

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await self._client.download(attachment, limit)

    async def webhook(self, host: Host, headers: Mapping[str, str], body: bytes) -> WebhookAnswer:
        if isinstance(self._delivery, Webhook):
            return await self._delivery.answer(host, headers, body)
        return WebhookAnswer(404)

    async def examine(self) -> Sequence[Finding]:
        return await examining.examine_account(self._client, isinstance(self._delivery, Webhook), self._webhook_url)

    async def examine_place(self, place: Place, listens: bool) -> Finding:
        return await examining.examine_place(self._client, place, listens)
