"""Hands Slack's payloads to the host, however they were delivered.

Bolt's `AsyncApp` is left out on purpose: it acknowledges and drops an event when its own call to auth.test fails, and
switches to OAuth when it finds a client id in the environment.
"""

import asyncio
import logging
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from channels.contract import Host
from channels.events import Click, Command, Event, Message, Notice, Place, Prompt, Renumbered, Response, Submission
from channels.failures import ChannelError
from channels.slack import inbound, interactions
from channels.slack.api import Api, Identity, Json, call
from channels.slack.directory import Directory
from channels.slack.outbound import show
from channels.slack.tasks import Tasks

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._tasks = Tasks()
        self._queues: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()

    async def dispatch(self, host: Host, payload: Json) -> Json | None:
        """Returns once the payload is stored, with the body of its acknowledgement. If it raises, send none."""
        me = await self._api.identity()
        try:
            event = self._read(payload, me, host)
        except inbound.MALFORMED as error:
            log.warning("Skipped a payload from Slack that could not be read: %r", error)
            return None
        if isinstance(event, Message):
            await self._receive_in_order(host, event.place, payload["event"], me)
        elif isinstance(event, Command):
            response = await host.receive(await self._vouched_for(event))
            if isinstance(response, Notice) and (part := interactions.notice_part(response)):
                return {"response_type": "ephemeral", **part.formatted()}
        elif isinstance(event, Click | Submission):
            if response := await host.receive(event):
                self._tasks.start(self._answer(event, response, payload.get("trigger_id", "")))
        elif event:
            await host.receive(event)
        return None

    def _read(self, payload: Json, me: Identity, host: Host) -> Event | None:
        event: Command | Click | Submission
        match payload:
            case {"event": {"type": "message" | "app_mention"} as raw} if inbound.is_from_others(raw, me):
                return inbound.read(raw, raw["channel"], me, {})
            case {"event": {"type": "channel_id_changed"} as raw}:
                return Renumbered(raw["old_channel_id"], raw["new_channel_id"])
            case {"command": _}:
                event = interactions.read_command(payload, me, host.commands)
            case {"type": "block_actions"}:
                event = interactions.read_click(payload, me)
            case {"type": "view_submission"}:
                event = interactions.read_submission(payload, me)
            case _:
                return None
        # These carry a user name, which will do if the display name is not at hand.
        profile = self._directory.known(event.author.id)
        return replace(event, author=replace(event.author, name=profile.name)) if profile else event

    async def _vouched_for(self, command: Command) -> Command:
        """Only a profile says who is a guest."""
        profile = (await self._directory.profiles([command.author.id])).get(command.author.id)
        return replace(command, author=replace(command.author, member=False)) if profile and profile.guest else command

    async def _receive_in_order(self, host: Host, place: Place, raw: Json, me: Identity) -> None:
        """Each message joins its place's queue as it arrives, and its names are looked up while it waits."""
        reading = self._tasks.start(inbound.read_with_names(raw, place.channel, me, self._directory))
        queue = self._queues.setdefault(place, asyncio.Lock())
        async with queue:
            await host.receive(await reading)

    async def _answer(self, event: Click | Submission, response: Response, trigger: str) -> None:
        web, place = self._api.web, event.place
        try:
            if isinstance(response, Prompt):
                await call(web.views_open(trigger_id=trigger, view=interactions.modal(response, place)))
            elif response and (part := interactions.notice_part(response)):
                user = event.author.id
                await show(
                    partial(web.chat_postEphemeral, channel=place.channel, thread_ts=place.thread, user=user), part
                )
        except ChannelError as error:
            log.warning("Could not answer Slack user %s: %s", event.author.id, error)

    async def close(self) -> None:
        await self._tasks.cancel()
