"""The line under a message that says that the bot is working on it."""

import re
import warnings
from contextlib import suppress

from channels.events import Place
from channels.failures import ChannelError
from channels.slack.api import Api, call
from channels.slack.recent import Recent

RENEW_SECONDS = 90  # Slack drops a status after two minutes, so a crash cannot leave one behind.

_TIMESTAMP = re.compile(r"\d+\.\d+")

# The SDK points to agents.sessions.setStatus, which only an app that is declared as an agent may call.
warnings.filterwarnings("ignore", message=r"assistant\.threads\.setStatus is deprecated")


class Status:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._threads: Recent[Place, str] = Recent()

    async def show(self, place: Place, message: str) -> float | None:
        thread = place.thread or message
        if not _TIMESTAMP.fullmatch(thread):  # A slash command leaves no message to put it under.
            return None
        self._threads[place] = thread
        await self._set(place, thread, "is working…")
        return RENEW_SECONDS

    async def clear(self, place: Place) -> None:
        """Slack does this itself only for a new message in the same thread: not for an edit, or in a direct chat."""
        if thread := self._threads.pop(place, None):
            with suppress(ChannelError):
                await self._set(place, thread, "")

    async def _set(self, place: Place, thread: str, status: str) -> None:
        channel = await self._api.channel_of(place)
        await call(self._api.web.assistant_threads_setStatus(channel_id=channel, thread_ts=thread, status=status))
