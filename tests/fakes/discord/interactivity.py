"""Buttons, slash commands and modals: INTERACTION_CREATE and the answers to it."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..chat import Message
from ..interaction import ACK_DEADLINE, Interaction, Modal
from ..records import Button, Json
from . import objects, posting
from .content import BUTTON, EPHEMERAL, LABEL, LOADING, ROW, check_modal, walk
from .errors import invalid, refuse

if TYPE_CHECKING:
    from .service import Discord

COMMAND, COMPONENT, MODAL_SUBMIT = 2, 3, 5
REPLY, DEFERRED_REPLY, DEFERRED_UPDATE, UPDATE, SHOW_MODAL = 4, 5, 6, 7, 9
TOKEN_LIFETIME = 15 * 60


@dataclass
class Exchange:
    interaction: Interaction
    original: Message | None = None


def _options(declared: list[Json], args: str) -> list[Json]:
    """Words go to the declared options in order; the last option takes the rest."""
    if declared and declared[0]["type"] in (1, 2):
        word, _, rest = args.partition(" ")
        if not (chosen := next((option for option in declared if option["name"] == word), None)):
            raise AssertionError(f"no subcommand {word!r}")
        return [{"name": word, "type": chosen["type"], "options": _options(chosen.get("options") or [], rest)}]
    words = args.split(maxsplit=max(len(declared) - 1, 0))
    if len(words) > len(declared) or any(option.get("required") for option in declared[len(words) :]):
        raise AssertionError(f"{args!r} does not fit the options {[option['name'] for option in declared]}")
    casts: dict[int, Any] = {4: int, 5: lambda word: word.lower() == "true", 10: float}
    return [
        {"name": option["name"], "type": option["type"], "value": casts.get(option["type"], str)(word)}
        for option, word in zip(declared, words, strict=False)
    ]


class Interactivity:
    def __init__(self, discord: Discord) -> None:
        self._discord = discord
        self._exchanges: dict[str, Exchange] = {}

    def _send(self, interaction: Interaction, kind: int, data: Json) -> None:
        discord, chat, user = self._discord, interaction.chat, interaction.user
        id = discord.snowflake()
        raw: Json = {
            "id": id,
            "application_id": discord.bot.id,
            "type": kind,
            "data": data,
            "token": f"aW50ZXJhY3Rpb246{id}{'x' * 40}",
            "version": 1,
            "channel_id": interaction.thread or chat.id,
            "channel": objects.channel(discord, chat, interaction.thread),
            "app_permissions": str(objects.EVERYDAY),
            "locale": "en-US",
            "entitlements": [],
            "attachment_size_limit": posting.UPLOAD_LIMIT,
            "authorizing_integration_owners": {"0": "0" if chat.peer else discord.guild_id},
            "context": int(bool(chat.peer)),
        }
        if chat.peer:
            raw["user"] = objects.user(user)
        else:
            permissions = objects.EVERYTHING if "admin" in user.roles else objects.EVERYDAY
            raw["member"] = objects.member(discord, user) | {"permissions": str(permissions)}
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
        if not (declared := await discord.link_changed.until(lambda: discord.commands.get(name), 5)):
            raise AssertionError(f"/{name} is not registered; the bot has {sorted(discord.commands)}")
        if command.chat.peer and "guild_id" in declared:
            raise AssertionError(f"/{name} is registered for the guild only")
        data = {key: declared[key] for key in ("id", "name", "type", "guild_id") if key in declared}
        self._send(command, COMMAND, data | {"options": _options(declared.get("options") or [], args)})

    def submit(self, submission: Interaction, modal: Modal, values: dict[str, str]) -> None:
        def filled(component: Json) -> Json:
            head = {"type": component["type"], "id": component["id"]}
            if component["type"] == ROW:
                return head | {"components": [filled(child) for child in component["components"]]}
            if component["type"] == LABEL:
                return head | {"component": filled(component["component"])}
            if not (custom_id := component.get("custom_id")):
                return head
            value = values.get(custom_id, component.get("value") or "")
            if not value and component.get("required", True):
                raise AssertionError(f"{modal.fields[custom_id]!r} is required")
            answer = {"values": [value] if value else []} if "options" in component else {"value": value}
            return head | {"custom_id": custom_id} | answer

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
            "flags": private | LOADING,
            "webhook_id": discord.bot.id,
            "application_id": discord.bot.id,
            "interaction_metadata": origin | {"user": objects.user(interaction.user)},
        }
        return message

    def write(self, interaction: Interaction, message: Message, body: Json) -> Json:
        """Give a response its first content, or edit it."""
        if message.raw["flags"] & LOADING:
            message.at = time.monotonic()
            posting.publish(self._discord, message, body, posting.MENTION_USERS)
        else:
            posting.update(self._discord, message, body)
        if message.only_for:
            interaction.notify(message.text)
        return message.raw

    def callback(self, token: str, body: Json) -> Json:
        exchange = self._exchanges.get(token)
        if exchange and exchange.interaction.acked_in is not None:
            raise refuse(400, 40060, "Interaction has already been acknowledged.")
        if not exchange or exchange.interaction.age > ACK_DEADLINE:
            raise refuse(404, 10062, "Unknown interaction")
        interaction, kind = exchange.interaction, body["type"]
        data = (body.get("data") or {}) | {k: v for k, v in body.items() if k.startswith("files[")}
        message = None
        if kind in (REPLY, DEFERRED_REPLY):
            message = self._draft(interaction, data)
        elif kind in (UPDATE, DEFERRED_UPDATE) and interaction.message:
            message = interaction.message
        elif kind == SHOW_MODAL and interaction.kind != "submit":
            check_modal(data)
            parts = [part for part, _ in walk(data["components"])]
            labels = {part["component"]["custom_id"]: part["label"] for part in parts if part["type"] == LABEL}
            fields = {part["custom_id"]: part.get("label") or "" for part in parts if "custom_id" in part}
            interaction.show(data["title"], fields | labels, data)
        else:
            raise invalid("type", "BASE_TYPE_CHOICES", f"Value {kind} is not valid for this interaction.")
        result: Json = {"interaction": {key: interaction.raw[key] for key in ("id", "type")}}
        result["resource"] = {"type": kind}
        if message:
            if kind in (REPLY, UPDATE):
                self.write(interaction, message, data)
            if kind != DEFERRED_UPDATE:
                result["resource"]["message"] = message.raw
            result["interaction"] |= {
                "response_message_id": message.id,
                "response_message_loading": kind == DEFERRED_REPLY,
                "response_message_ephemeral": bool(message.only_for),
            }
        exchange.original = message
        interaction.acknowledge()
        return result

    def _acknowledged(self, token: str) -> Exchange:
        exchange = self._exchanges.get(token)
        if not exchange or exchange.interaction.acked_in is None:
            raise refuse(404, 10015, "Unknown Webhook")
        if exchange.interaction.age > TOKEN_LIFETIME:
            raise refuse(401, 50027, "Invalid Webhook Token")
        return exchange

    def follow_up(self, token: str, body: Json) -> Json:
        exchange = self._acknowledged(token)
        message = exchange.original
        # The first follow-up fills a "thinking" placeholder, and so keeps that placeholder's visibility.
        if message and message.raw["flags"] & LOADING and not message.deleted:
            body = body | {"flags": (body.get("flags") or 0) & ~EPHEMERAL}
        else:
            message = self._draft(exchange.interaction, body)
        return self.write(exchange.interaction, message, body)

    def response(self, token: str, message_id: str) -> tuple[Interaction, Message]:
        exchange = self._acknowledged(token)
        message = exchange.original
        if message_id != "@original":
            message = exchange.interaction.chat.find(message_id)
        if not message or message.deleted or message.author is not self._discord.bot:
            raise refuse(404, 10008, "Unknown Message")
        return exchange.interaction, message
