"""Buttons, slash commands and modals: INTERACTION_CREATE and the answers to it."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..chat import Message
from ..interaction import Interaction, Modal
from ..records import Button, Json
from . import objects, posting
from .content import BUTTON, EPHEMERAL, LABEL, check_modal
from .errors import invalid, refuse

if TYPE_CHECKING:
    from .service import Discord

COMMAND, COMPONENT, MODAL_SUBMIT = 2, 3, 5
REPLY, DEFERRED_REPLY, DEFERRED_UPDATE, SHOW_MODAL = 4, 5, 6, 9


@dataclass
class Exchange:
    interaction: Interaction
    placeholder: Message | None = None


class Interactivity:
    def __init__(self, discord: Discord) -> None:
        self._discord = discord
        self._exchanges: dict[str, Exchange] = {}

    def _send(self, interaction: Interaction, kind: int, data: Json) -> None:
        discord, chat, user = self._discord, interaction.chat, interaction.user
        serial = discord.snowflake()
        raw: Json = {
            "id": serial,
            "application_id": discord.bot.id,
            "type": kind,
            "data": data,
            "token": f"aW50ZXJhY3Rpb246{serial}{'x' * 40}",
            "version": 1,
            "channel_id": interaction.thread or chat.id,
            "channel": objects.channel(discord, chat, interaction.thread),
            "locale": "en-US",
            "entitlements": [],
            "attachment_size_limit": posting.UPLOAD_LIMIT,
            "authorizing_integration_owners": {"0": "0" if chat.peer else discord.guild_id},
            "context": int(bool(chat.peer)),
        }
        if chat.peer:
            raw["user"] = objects.user(user)
        else:
            raw["member"] = objects.member(discord, user)
            raw["guild_id"] = discord.guild_id
            raw["guild"] = {"id": discord.guild_id, "locale": "en-US", "features": []}
        if interaction.message:
            raw["message"] = interaction.message.raw
        interaction.raw, interaction.at = raw, time.monotonic()
        self._exchanges[raw["token"]] = Exchange(interaction)
        interaction.start_deadline()
        discord.gateway.dispatch("INTERACTION_CREATE", raw)

    def click(self, click: Interaction, button: Button) -> None:
        data = {"component_type": BUTTON, "custom_id": button.value, "id": button.raw.get("id")}
        self._send(click, COMPONENT, data)

    async def command(self, command: Interaction, name: str, args: str) -> None:
        discord = self._discord
        if not (declared := await discord.link_changed.until(lambda: discord.commands.get(name))):
            raise AssertionError(f"/{name} is not registered; the bot has {sorted(discord.commands)}")
        options = [{"name": first["name"], "type": first["type"], "value": args} for first in declared["options"][:1]]
        data = {key: declared[key] for key in ("id", "name", "type")}
        self._send(command, COMMAND, data | {"options": options if args else []})

    def submit(self, submission: Interaction, modal: Modal, text: str) -> None:
        def filled(component: Json) -> Json:
            head = {"type": component["type"], "id": component["id"]}
            if component["type"] == LABEL:
                return head | {"component": filled(component["component"])}
            return head | {"custom_id": component["custom_id"], "value": text}

        components = [filled(component) for component in modal.raw["components"]]
        self._send(submission, MODAL_SUBMIT, {"custom_id": modal.raw["custom_id"], "components": components})

    def _draft(self, interaction: Interaction, body: Json) -> Message:
        discord, chat = self._discord, interaction.chat
        message = Message(chat, discord.snowflake(), discord.bot, thread=interaction.thread)
        private = (body.get("flags") or 0) & EPHEMERAL
        message.only_for = interaction.user if private else None
        origin = {key: interaction.raw[key] for key in ("id", "type", "authorizing_integration_owners")}
        message.raw = posting.blank(discord, message) | {
            "type": 20 if interaction.kind == "command" else 19,
            "flags": private,
            "webhook_id": discord.bot.id,
            "application_id": discord.bot.id,
            "interaction_metadata": origin | {"user": objects.user(interaction.user)},
        }
        return message

    def callback(self, token: str, body: Json) -> None:
        exchange = self._exchanges.get(token)
        if exchange and exchange.interaction.acked_in is not None:
            raise refuse(400, 40060, "Interaction has already been acknowledged.")
        if not exchange or exchange.interaction.seconds_left < 0:
            raise refuse(404, 10062, "Unknown interaction")
        interaction, kind, data = exchange.interaction, body["type"], body.get("data") or {}
        if kind == REPLY:
            self._publish(interaction, self._draft(interaction, data), data)
        elif kind == DEFERRED_REPLY:
            exchange.placeholder = self._draft(interaction, data)
        elif kind == SHOW_MODAL and interaction.kind != "submit":
            check_modal(data)
            interaction.show(data["title"], data)
        elif kind != DEFERRED_UPDATE or not interaction.message:
            raise invalid("type", "BASE_TYPE_CHOICES", f"Value {kind} is not valid for this interaction.")
        interaction.acknowledge()

    def follow_up(self, token: str, body: Json) -> Json:
        exchange = self._exchanges.get(token)
        if not exchange or exchange.interaction.acked_in is None:
            raise refuse(404, 10015, "Unknown Webhook")
        # The first follow-up fills a "thinking" placeholder, and so keeps that placeholder's visibility.
        message, exchange.placeholder = exchange.placeholder or self._draft(exchange.interaction, body), None
        return self._publish(exchange.interaction, message, body)

    def _publish(self, interaction: Interaction, message: Message, body: Json) -> Json:
        raw = posting.publish(self._discord, message, body)
        if message.only_for:
            interaction.notify(message.text)
        return raw
