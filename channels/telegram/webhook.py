"""Delivery over HTTP. Telegram signs nothing: it repeats a secret that was given to it with the address."""

import asyncio
import hmac
import json
import logging
from collections.abc import Mapping
from typing import NoReturn

from aiogram.methods import GetWebhookInfo, SetWebhook

from channels.contract import Host, WebhookAnswer
from channels.failures import ChannelError, Unauthorized, Unavailable
from channels.telegram.client import Client
from channels.telegram.errors import CONFLICT, BadRequest
from channels.telegram.updates import WANTED, Receiver, read_update

log = logging.getLogger(__name__)

SECRET_HEADER = "x-telegram-bot-api-secret-token"
CHECK_SECONDS = 60
ADDRESS_RULE = "`delivery: webhook` needs the gateway's public address, with HTTPS on port 443, 80, 88 or 8443"


def secret_for(token: str) -> str:
    """Derived, so that every process knows it, and a proxy that logs headers does not learn the token."""
    return hmac.new(token.encode(), b"seedgate telegram webhook", "sha256").hexdigest()


class Webhook:
    def __init__(self, client: Client, receiver: Receiver, url: str | None, secret: str) -> None:
        self._client = client
        self._receiver = receiver
        self._url = url
        self._secret = secret

    async def run(self, host: Host) -> NoReturn:
        await self._register()
        host.connected()
        last_error = (await self._client.call(GetWebhookInfo())).last_error_date
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            info = await self._client.call(GetWebhookInfo())
            if info.url != self._url:
                raise Unavailable(CONFLICT)
            if info.pending_update_count and info.last_error_date != last_error:
                raise Unavailable(f"Telegram cannot deliver to the webhook: {info.last_error_message}")

    async def answer(self, host: Host, headers: Mapping[str, str], body: bytes) -> WebhookAnswer:
        if not hmac.compare_digest(headers.get(SECRET_HEADER, "").encode(errors="replace"), self._secret.encode()):
            return WebhookAnswer(401)
        try:
            update = read_update(json.loads(body))
        except ValueError:
            return WebhookAnswer(400)
        try:
            if update:
                await self._receiver.take(host, update)
        except ChannelError as failure:
            log.warning("Telegram will deliver an update again: %s", failure)
            return WebhookAnswer(503)
        return WebhookAnswer(200)

    async def _register(self) -> None:
        if not self._url:
            raise Unauthorized(ADDRESS_RULE)
        try:
            await self._client.call(SetWebhook(url=self._url, secret_token=self._secret, allowed_updates=WANTED))
        except BadRequest as refusal:
            # A name that does not resolve yet may do so in a minute.
            failure = Unavailable if refusal.mentions("resolve") else Unauthorized
            raise failure(f"{refusal}. {ADDRESS_RULE}") from None
