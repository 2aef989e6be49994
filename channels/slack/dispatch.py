"""Bolt's listeners, which hand Slack's events, clicks, modals and commands to the host over either transport."""

import asyncio
import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError

from channels.contract import Host, WebhookAnswer
from channels.events import Click, Notice, Place, Prompt, Renumbered, Response, Submission
from channels.failures import ChannelError
from channels.slack import inbound, interactions
from channels.slack.api import Api, Identity, Json, call
from channels.slack.directory import Directory
from channels.slack.outbound import show
from channels.slack.tasks import Tasks

log = logging.getLogger(__name__)
bolt_log = logging.getLogger(f"{__name__}.bolt")
bolt_log.setLevel(logging.ERROR)  # Below this it logs payloads.

T = TypeVar("T")
ANY = re.compile("")


class Unreadable(Exception):
    """A payload of an unexpected shape. It is acknowledged, since a retry would be no different."""


def _read(reader: Callable[[], T]) -> T:
    try:
        return reader()
    except inbound.MALFORMED as error:
        raise Unreadable(repr(error)) from None


async def _on_error(error: Exception) -> BoltResponse:
    if isinstance(error, Unreadable):
        log.warning("Skipped a payload from Slack that could not be read: %s", error)
    elif not isinstance(error, BoltUnhandledRequestError):
        log.warning("A delivery from Slack was not acknowledged: %r", error)
        return BoltResponse(status=503, body="Not stored. Try again.")
    return BoltResponse(status=200)


class Dispatcher:
    """One account's Bolt app. Its response, which is the acknowledgement, waits until the host has stored the event."""

    def __init__(self, api: Api, directory: Directory, signing_secret: str) -> None:
        self._api = api
        self._directory = directory
        self._tasks = Tasks()
        self._queues: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()

        async def authorize(context: AsyncBoltContext) -> AuthorizeResult:
            """If auth.test fails, this raises a `ChannelError`. On the SDK's own error, Bolt would acknowledge."""
            me = context["me"] = await api.identity()
            return AuthorizeResult(enterprise_id=None, team_id=me.team, bot_id=me.bot, bot_user_id=me.user)

        self._app = app = AsyncApp(
            name=bolt_log.name,
            logger=bolt_log,
            signing_secret=signing_secret,
            authorize=authorize,
            process_before_response=True,
            raise_error_for_unhandled_request=True,
            ssl_check_enabled=False,  # It would answer before the signature is checked.
        )
        app.error(_on_error)
        app.event(re.compile("^(message|app_mention)$"))(self._on_message)
        app.event("channel_id_changed")(self._on_new_channel_id)
        app.command(ANY)(self._on_command)
        app.block_action(ANY)(self._on_interaction)
        app.view_submission(ANY)(self._on_interaction)

    async def envelope(self, host: Host, payload: Json) -> BoltResponse:
        try:
            request = AsyncBoltRequest(body=payload, context={"host": host}, mode="socket_mode")
            return await self._app.async_dispatch(request)
        except inbound.MALFORMED as error:  # From Bolt's own reading. A listener's errors go to `_on_error`.
            return await _on_error(Unreadable(repr(error)))

    async def webhook(self, host: Host, headers: Mapping[str, str], body: bytes) -> WebhookAnswer:
        try:
            request = AsyncBoltRequest(body=body.decode(), headers=dict(headers), context={"host": host})
            response = await self._app.async_dispatch(request)
        except (*inbound.MALFORMED, RecursionError):
            return WebhookAnswer(400, "The body could not be read.")
        return WebhookAnswer(response.status, response.body, response.headers["content-type"][0].partition(";")[0])

    async def _on_message(self, event: Json, host: Host, me: Identity) -> None:
        """Each message joins its place's queue as it arrives, and its names are looked up while it waits."""
        if _read(lambda: inbound.is_from_others(event, me)):
            place = _read(lambda: inbound.read(event, event["channel"], me, {})).place
            reading = self._tasks.start(inbound.read_with_names(event, place.channel, me, self._directory))
            async with self._queues.setdefault(place, asyncio.Lock()):
                await host.receive(await reading)

    async def _on_new_channel_id(self, event: Json, host: Host) -> None:
        await host.receive(_read(lambda: Renumbered(event["old_channel_id"], event["new_channel_id"])))

    async def _on_command(self, body: Json, host: Host, me: Identity, ack: AsyncAck) -> None:
        command = _read(lambda: interactions.read_command(body, me, host.commands))
        author = replace(command.author, member=False)
        if profile := (await self._directory.profiles([author.id])).get(author.id):  # Only it says who is a guest.
            author = replace(author, name=profile.name, member=profile.is_member_of(me.team))
        response = await host.receive(replace(command, author=author))
        part = interactions.notice_part(response) if isinstance(response, Notice) else None
        await ack({"response_type": "ephemeral", **part.formatted()} if part else "")

    async def _on_interaction(self, body: Json, view: Json | None, host: Host, me: Identity, ack: AsyncAck) -> None:
        event = _read(lambda: interactions.read_submission(body, me) if view else interactions.read_click(body, me))
        if profile := self._directory.known(event.author.id):  # Otherwise the payload's user name will do.
            event = replace(
                event, author=replace(event.author, name=profile.name, member=profile.is_member_of(me.team))
            )
        if response := await host.receive(event):
            self._tasks.start(self._answer(event, response, body.get("trigger_id", "")))
        await ack()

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
