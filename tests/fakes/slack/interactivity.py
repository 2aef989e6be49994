"""Buttons, slash commands and modals."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..chat import Message
from ..interaction import Interaction, Modal
from ..records import Button, Json, Refusal
from . import posting
from .blocks import check_view
from .errors import refuse
from .socket_mode import Envelope

if TYPE_CHECKING:
    from .service import Slack


class Interactivity:
    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._serial = itertools.count(1)
        self._interactions: dict[str, Interaction] = {}
        self._exchanged: set[str] = set()

    def _send(self, interaction: Interaction, kind: str, payload: Json, then: Callable[[Json], None]) -> None:
        slack, user, trigger = self._slack, interaction.user, f"{next(self._serial)}.7000.{'f' * 32}"
        self._interactions[trigger] = interaction
        payload |= {"token": "unused", "api_app_id": slack.app_id, "trigger_id": trigger}
        if kind == "interactive":
            payload["team"] = {"id": slack.team_id, "domain": "acme"}
            payload["user"] = {
                "id": user.id,
                "username": user.name,
                "name": user.name,
                "team_id": slack.team_id,
            }
            payload |= {"enterprise": None, "is_enterprise_install": False}

        def acknowledged(answer: Json) -> None:
            try:
                then(answer)
            except Refusal as refusal:
                slack.violate(f"{interaction.kind} acknowledgement", refusal.reason, answer)
            interaction.acknowledge()

        interaction.raw = payload
        interaction.start_deadline()
        slack.socket.deliver(Envelope(kind, payload, acknowledged))

    def click(self, click: Interaction, message: Message, button: Button) -> None:
        chat = click.chat
        container: Json = {"type": "message", "message_ts": message.id, "channel_id": chat.id}
        container["is_ephemeral"] = bool(message.only_for)
        if message.thread:
            container["thread_ts"] = message.thread
        payload = {
            "type": "block_actions",
            "container": container,
            "channel": {"id": chat.id, "name": "directmessage" if chat.peer else chat.name},
            "state": {"values": {}},
            "actions": [button.raw | {"action_ts": f"{time.time():.6f}"}],
            **({} if message.only_for else {"message": message.raw}),
        }
        self._send(click, "interactive", payload, lambda answer: None)

    def command(self, command: Interaction, name: str, args: str) -> None:
        if command.thread:
            raise AssertionError("Slack does not run an app's slash commands in threads")
        chat = command.chat
        payload = {
            "command": f"/{name}",
            "text": args,
            "team_id": self._slack.team_id,
            "team_domain": "acme",
            "channel_id": chat.id,
            "channel_name": "directmessage" if chat.peer else chat.name,
            "user_id": command.user.id,
            "user_name": command.user.name,
            "is_enterprise_install": "false",
        }

        def answered(answer: Json) -> None:
            if answer.get("text") or answer.get("blocks"):
                self._reply(command, answer)

        self._send(command, "slash_commands", payload, answered)

    def submit(self, submission: Interaction, modal: Modal, text: str) -> None:
        (box,) = (block for block in modal.raw["blocks"] if block["type"] == "input")
        state = {box["block_id"]: {box["element"]["action_id"]: {"type": box["element"]["type"], "value": text}}}
        view = modal.raw | {"state": {"values": state}}
        payload = {"type": "view_submission", "view": view, "response_urls": []}
        self._send(submission, "interactive", payload, lambda answer: None)

    def open_view(self, trigger: str, view: Json) -> Json:
        if not (interaction := self._interactions.get(trigger)):
            raise refuse("invalid_trigger_id")
        if trigger in self._exchanged:
            raise refuse("exchanged_trigger_id")
        if interaction.seconds_left < 0:
            raise refuse("expired_trigger_id")
        shown = self.show(interaction, view)
        self._exchanged.add(trigger)
        return shown

    def show(self, interaction: Interaction, view: Json) -> Json:
        check_view(view)
        view_id = self._slack.make_id("view", next(self._serial))
        view = {"private_metadata": "", "callback_id": "", **view, "id": view_id, "root_view_id": view_id}
        view |= {"team_id": self._slack.team_id, "hash": f"{time.time():.6f}", "state": {"values": {}}}
        interaction.show(view["title"]["text"], view)
        return view

    def _reply(self, interaction: Interaction, body: Json) -> None:
        only_for = None if body.get("response_type") == "in_channel" else interaction.user
        interaction.chat.latest_interaction[interaction.user] = interaction
        posting.post(self._slack, interaction.chat, posting.content_of(body), body, only_for=only_for)
