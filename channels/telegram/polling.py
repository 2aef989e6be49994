"""The long poll. aiogram's own confirms updates before they are handled, and stops for good at one it cannot read."""

import asyncio
import logging
from collections import defaultdict
from typing import Any, NoReturn

from aiogram import types
from aiogram.methods import DeleteWebhook, GetWebhookInfo, TelegramMethod

from channels.contract import Host
from channels.telegram.client import Client
from channels.telegram.updates import WANTED, Receiver, read_update
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

POLL_SECONDS = 25

RawUpdates = list[dict[str, Any]]


class GetRawUpdates(TelegramMethod[RawUpdates]):
    __returning__ = RawUpdates
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int
    allowed_updates: list[str]


class Poller:
    def __init__(self, client: Client, receiver: Receiver, timeouts: Timeouts) -> None:
        self._client = client
        self._receiver = receiver
        self._timeouts = timeouts
        self._offset: int | None = None

    async def run(self, host: Host) -> NoReturn:
        if (await self._client.call(GetWebhookInfo())).url:
            log.warning("Removing the Telegram bot's webhook, since this account polls")
            await self._client.call(DeleteWebhook())
        # The first poll does not wait, so that the account counts as connected only once updates really flow.
        await self._poll(host, 0)
        host.connected()
        while True:
            await self._poll(host, POLL_SECONDS)

    async def _poll(self, host: Host, seconds: int) -> None:
        method = GetRawUpdates(offset=self._offset, timeout=seconds, allowed_updates=WANTED)
        batch = await self._client.call(method, self._timeouts.telegram_stall)
        await self._dispatch(host, batch)
        # The next offset confirms this batch. It is then forgotten, because ids start afresh after a quiet week.
        self._offset = batch[-1]["update_id"] + 1 if batch else None

    async def _dispatch(self, host: Host, batch: RawUpdates) -> None:
        """Chats go side by side, which lets the store commit them together. Each keeps its own order."""
        chats: defaultdict[int | None, list[types.Update]] = defaultdict(list)
        for update in filter(None, map(read_update, batch)):
            message = update.callback_query.message if update.callback_query else update.message
            chats[message.chat.id if message else None].append(update)

        async def in_order(updates: list[types.Update]) -> None:
            for update in updates:
                await self._receiver.take(host, update)

        for outcome in await asyncio.gather(*map(in_order, chats.values()), return_exceptions=True):
            if outcome:
                raise outcome
