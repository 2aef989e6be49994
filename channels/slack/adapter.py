"""One Slack app in one workspace."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from datetime import datetime
from functools import partial

from channels.contract import Adapter, Host, Rate, ThreadPage, WebhookAnswer
from channels.events import Attachment, Message, Place
from channels.findings import Finding
from channels.slack import SlackSettings, examining, files, socket_mode
from channels.slack.api import Api, call, pages
from channels.slack.directory import Directory
from channels.slack.dispatch import Dispatcher
from channels.slack.history import History
from channels.slack.outbound import Outbound, Status
from channels.slack.render import Part, render

# Slack allows a channel about one post a second. Edits are limited for the whole workspace instead: see `budget`.
CHAT_RATE = Rate(8, 10, counts_edits=False, counts_drafts=False)


class SlackAdapter(Adapter[Part]):
    follows_threads = True

    def __init__(self, settings: SlackSettings) -> None:
        self._app_token = settings.app_token.get_secret_value().strip() if settings.app_token else None
        secret = settings.signing_secret.get_secret_value().strip() if settings.signing_secret else ""
        self._api = Api(settings.token.get_secret_value(), settings.api_url)
        self._directory = Directory(self._api, self.timeouts)
        self._dispatcher = Dispatcher(self._api, self._directory, secret)
        self._history = History(self._api, self._directory)
        self._outbound = Outbound(self._api)
        self._status = Status(self._api)

    async def listen(self, host: Host) -> None:
        await self._api.sign_in()
        if self._app_token:
            handle = partial(self._dispatcher.envelope, host)
            await socket_mode.listen(self._api, self._app_token, host, handle, self.timeouts)
        else:
            host.connected()
            await asyncio.Event().wait()

    async def webhook(self, host: Host, headers: Mapping[str, str], body: bytes) -> WebhookAnswer:
        return WebhookAnswer(404) if self._app_token else await self._dispatcher.webhook(host, headers, body)

    render = staticmethod(render)

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        message = await self._outbound.send(place, part, key, tried_since)
        await self._status.clear(place)
        return message

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await self._outbound.edit(place, message, part)
        await self._status.clear(place)

    async def delete(self, place: Place, message: str) -> None:
        await self._outbound.delete(place, message)

    def chat_rate(self, place: Place) -> Rate:
        return CHAT_RATE

    async def show_working(self, place: Place, message: str) -> float | None:
        return await self._status.show(place, message)

    async def history(self, place: Place, since: datetime) -> AsyncIterator[Message]:
        async for message in self._history.since(place, since):
            yield message

    async def chats(self) -> Collection[Place]:
        return await self._history.chats()

    async def active_threads(self, chat: Place, since: datetime, cursor: str | None = None) -> ThreadPage:
        return await self._history.active_threads(chat, since, cursor)

    async def quiet_threads(self, place: Place, since: datetime) -> Collection[str]:
        return await self._history.quiet_threads(place, since)

    async def thread_above(self, place: Place, message: str, limit: int) -> Sequence[Message]:
        return await self._history.above(place, message, limit)

    async def roles(self, user: str, among: Collection[str]) -> frozenset[str]:
        return await self._directory.groups(user, among)

    async def is_public(self, room: str) -> bool:
        found = (await call(self._api.web.conversations_info(channel=room)))["channel"]
        return found.get("is_private") is False and not found.get("is_mpim")

    async def is_member(self, room: str, user: str) -> bool:
        members = pages(self._api.web.conversations_members, "members", channel=room)
        return user in [str(member) async for member in members]

    async def is_guest(self, user: str) -> bool:
        """So is anyone who cannot be looked up."""
        profile = (await self._directory.profiles([user])).get(user)
        return not (profile and profile.is_member_of((await self._api.identity()).team))

    async def is_shared(self, room: str) -> bool:
        found = (await call(self._api.web.conversations_info(channel=room)))["channel"]
        return bool(found.get("is_ext_shared") or found.get("is_pending_ext_shared"))

    async def room_name(self, room: str) -> str | None:
        name = (await call(self._api.web.conversations_info(channel=room)))["channel"].get("name")
        return f"#{name}" if name else None

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await files.download(self._api, attachment, limit)

    async def examine(self) -> Sequence[Finding]:
        return await examining.examine_account(self._api, self._app_token)

    async def examine_place(self, place: Place, listens: bool) -> Finding:
        return await examining.examine_place(self._api, place)

    async def close(self) -> None:
        await self._dispatcher.close()
        await self._directory.close()
        await self._api.close()
