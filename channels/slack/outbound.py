"""Posts, streams, edits and deletes the bot's messages.

Each message is tagged with its key, in metadata. A stream can only be tagged as it stops, so an untagged message of
the bot's is a stream that is still open. That is how one is recognised after a restart.
"""

import logging
import re
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from channels.events import Place
from channels.failures import ChannelError, DraftSkipped, Refused, Unavailable
from channels.slack import files
from channels.slack.api import Api, Json, call
from channels.slack.bounded_dict import BoundedDict
from channels.slack.budget import APPEND, ASK_AGAIN_AFTER, START, STOP, UPDATE
from channels.slack.errors import SlackRefusal, ignoring
from channels.slack.history import listed, timestamp
from channels.slack.render import Draft, Part

log = logging.getLogger(__name__)

TAG = "seedgate_message"
CLOCK_SKEW = timedelta(seconds=60)
LONGEST_PAUSE = 2  # An answer waits out a rate limit this short. For a longer one, it goes another way.
RENEW_SECONDS = 90  # Slack drops a status after two minutes, so a crash cannot leave one behind.

_INERT = {"parse": "none", "mrkdwn": False, "link_names": False, "unfurl_links": False, "unfurl_media": False}
_BAD_FORMATTING = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"}
_TIMESTAMP = re.compile(r"\d+\.\d+")

# The SDK points to agents.sessions.setStatus, which only an app that is declared as an agent may call.
warnings.filterwarnings("ignore", message=r"assistant\.threads\.setStatus is deprecated")


@dataclass(frozen=True, slots=True)
class _Stream:
    key: str
    shown: str | None  # None after a call that was cut off: nobody knows what the stream holds

    def leads_to(self, draft: Draft | None) -> bool:
        return draft is not None and self.shown is not None and draft.markdown.startswith(self.shown)


class Status:
    """The line under a message that says that the bot is working on it."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._threads: BoundedDict[Place, str] = BoundedDict()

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


class Outbound:
    def __init__(self, api: Api) -> None:
        self._api, self._budget = api, api.budget
        # By channel and message: its open stream, or None for an ordinary message. Slack is asked about any other.
        self._streams: BoundedDict[tuple[str, str], _Stream | None] = BoundedDict()

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None) -> str:
        channel = await self._api.channel_of(place)
        if part.unfinished and not self._budget.has_room(UPDATE):
            raise DraftSkipped("there is no room to finish another draft", ASK_AGAIN_AFTER)
        if part.unfinished:
            self._budget.reserve(key, UPDATE)
        try:
            message = await self._send(channel, place, part, key, tried_since)
        finally:
            self._budget.release(key)
        if part.unfinished:
            self._reserve_ending(channel, message)
        return message

    async def _send(self, channel: str, place: Place, part: Part, key: str, tried_since: datetime | None) -> str:
        if tried_since and (earlier := await self._earlier_attempt(channel, place.thread, part, key, tried_since)):
            return earlier
        if part.file:
            return await files.upload(self._api, channel, place.thread, part.file)
        if part.draft and place.thread and self._budget.has_room(START, STOP):
            self._budget.reserve(key, STOP, UPDATE)
            try:
                return await self._start_stream(channel, place.thread, part.draft, key)
            except SlackRefusal as refusal:
                log.info("Editing a message instead of streaming it: %s", refusal)
            except Unavailable as failure:
                if not _is_long(failure):
                    raise
                log.info("Editing a message instead of streaming it: %s", failure)
        post = partial(self._api.web.chat_postMessage, channel=channel, thread_ts=place.thread, metadata=_tag(key))
        message: str = (await show(post, part))["ts"]
        self._streams[channel, message] = None
        return message

    async def edit(self, place: Place, message: str, part: Part) -> None:
        channel = await self._api.channel_of(place)
        try:
            await self._edit(channel, place, message, part)
        except Unavailable as failure:
            if isinstance(failure, DraftSkipped) or not _is_long(failure):
                raise
            if part.unfinished:
                raise DraftSkipped(str(failure), failure.retry_after) from None
            if not self._budget.release((channel, message)):
                raise
            await self._remove(channel, message)
            raise Refused("Slack will not let the draft be finished in time, so it has been deleted") from None
        if part.unfinished:
            self._reserve_ending(channel, message)
        else:
            self._budget.release((channel, message))

    def _reserve_ending(self, channel: str, message: str) -> None:
        methods = (STOP, UPDATE) if self._streams.get((channel, message)) else (UPDATE,)
        self._budget.reserve((channel, message), *methods)

    async def _edit(self, channel: str, place: Place, message: str, part: Part) -> None:
        if part.unfinished:
            stream = self._streams.get((channel, message))
            self._budget.check_growth(APPEND if stream and stream.leads_to(part.draft) else UPDATE)
        if (channel, message) not in self._streams:
            if place.thread and await self._is_streaming(channel, place.thread, message):
                await self._stop_stream(channel, message)
        elif stream := self._streams[channel, message]:
            if part.draft and await self._extend_stream(channel, message, stream, part.draft):
                return
            await self._stop_stream(channel, message, stream.key)
        await self._update(channel, message, part)

    async def delete(self, place: Place, message: str) -> None:
        channel = await self._api.channel_of(place)
        if stream := self._streams.get((channel, message)):
            with ignoring("message_not_found"):
                await self._stop_stream(channel, message, stream.key)
        await self._remove(channel, message)

    async def _remove(self, channel: str, message: str) -> None:
        with ignoring("message_not_found", "file_not_found", "file_deleted"):
            if message.startswith("F"):
                await call(self._api.web.files_delete(file=message))
            else:
                await call(self._api.web.chat_delete(channel=channel, ts=message))
        self._streams.pop((channel, message), None)
        self._budget.release((channel, message))

    async def _earlier_attempt(
        self, channel: str, thread: str | None, part: Part, key: str, since: datetime
    ) -> str | None:
        me = await self._api.identity()
        found = await listed(self._api, channel, thread, oldest=timestamp(since - CLOCK_SKEW))
        mine = [raw for raw in found if me.wrote(raw)]
        # What has no key gets no allowance for the clocks: a double is better than a message taken for another.
        recent = [raw for raw in mine if float(raw["ts"]) >= since.timestamp()]
        if part.file:
            uploads = (file for raw in recent for file in raw.get("files", ()))
            wanted = (part.file.name, len(part.file.data))
            return next((file["id"] for file in uploads if (file.get("name"), file.get("size")) == wanted), None)
        # The part may have grown since that attempt, so what is found is brought up to date.
        if tagged := next((raw for raw in mine if _key_of(raw) == key), None):
            if tagged.get("text") != part.formatted()["text"]:
                await self._update(channel, tagged["ts"], part)
            return str(tagged["ts"])
        for raw in recent:
            if thread and _is_open(raw) and (channel, raw["ts"]) not in self._streams:
                await self._stop_stream(channel, raw["ts"], key)
                await self._update(channel, raw["ts"], part)
                return str(raw["ts"])
        return None

    async def _update(self, channel: str, message: str, part: Part) -> None:
        update = partial(self._api.web.chat_update, channel=channel, ts=message)
        try:
            await show(update, part)
        except SlackRefusal as refusal:
            if refusal.code != "streaming_state_conflict":
                raise
            await self._stop_stream(channel, message)
            await show(update, part)
        self._streams[channel, message] = None

    async def _start_stream(self, channel: str, thread: str, draft: Draft, key: str) -> str:
        me = await self._api.identity()
        request = self._api.web.chat_startStream(
            channel=channel,
            thread_ts=thread,
            markdown_text=draft.markdown,
            recipient_user_id=draft.recipient,
            recipient_team_id=me.team,
        )
        message: str = (await call(request))["ts"]
        self._streams[channel, message] = _Stream(key, draft.markdown)
        return message

    async def _extend_stream(self, channel: str, message: str, stream: _Stream, draft: Draft) -> bool:
        if not stream.leads_to(draft):
            return False
        if more := draft.markdown.removeprefix(stream.shown or ""):
            self._streams[channel, message] = _Stream(stream.key, None)
            try:
                await call(self._api.web.chat_appendStream(channel=channel, ts=message, markdown_text=more))
            except SlackRefusal:  # Slack ends a stream that has been quiet for long.
                return False
        self._streams[channel, message] = _Stream(stream.key, draft.markdown)
        return True

    async def _stop_stream(self, channel: str, message: str, key: str = "unknown") -> None:
        with ignoring("message_not_in_streaming_state", "stopped_by_user"):
            await call(self._api.web.chat_stopStream(channel=channel, ts=message, metadata=_tag(key)))
        self._streams[channel, message] = None

    async def _is_streaming(self, channel: str, thread: str, message: str) -> bool:
        found = await listed(self._api, channel, thread, oldest=message, latest=message, inclusive=True)
        return any(raw["ts"] == message and _is_open(raw) for raw in found)


async def show(method: Callable[..., Awaitable[AsyncSlackResponse]], part: Part) -> Json:
    """Call a method that shows a part, without the formatting if Slack refuses that."""
    try:
        return await call(method(**part.formatted(), **_INERT))
    except SlackRefusal as refusal:
        if refusal.code not in _BAD_FORMATTING:
            raise
        log.warning("Sending plain text instead: %s", refusal)
        return await call(method(**part.unformatted(), **_INERT))


def _is_long(failure: Unavailable) -> bool:
    return (failure.retry_after or 0) > LONGEST_PAUSE


def _tag(key: str) -> Json:
    return {"event_type": TAG, "event_payload": {"key": key}}


def _key_of(raw: Json) -> str | None:
    key: str | None = raw.get("metadata", {}).get("event_payload", {}).get("key")
    return key


def _is_open(raw: Json) -> bool:
    return _key_of(raw) is None and "files" not in raw
