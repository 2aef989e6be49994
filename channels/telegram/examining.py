"""Tries the token, the webhook and a chat. It asks for no updates, which would take them from the gateway."""

from aiogram import types
from aiogram.methods import GetChat, GetChatMember, GetWebhookInfo

from channels.events import Place
from channels.failures import Refused
from channels.findings import Finding
from channels.telegram.client import Client
from channels.telegram.outbound import chat_of
from channels.telegram.webhook import ADDRESS_RULE

PRIVACY_FIX = "turn that off with /setprivacy in @BotFather and add the bot to each group again, or make it an admin"
_ABSENT = "check the group's id with /whoami, and add the bot to the group"


async def examine_account(client: Client, uses_webhook: bool, webhook_url: str | None) -> list[Finding]:
    me, webhook = await client.me(), await client.call(GetWebhookInfo())
    privacy = Finding("ok", "privacy mode is off")
    if not me.can_read_all_group_messages:
        privacy = Finding("warning", f"in privacy mode, the bot sees no @mentions in groups: {PRIVACY_FIX}")
    delivery = _webhook(webhook, webhook_url) if uses_webhook else _polling(webhook)
    return [Finding("ok", f"the token is that of @{me.username}"), privacy, delivery]


async def examine_place(client: Client, place: Place, listens: bool) -> Finding:
    is_group = chat_of(place).startswith("-")
    try:
        if is_group:
            return await _group(client, chat_of(place), listens)
        await client.call(GetChat(chat_id=chat_of(place)))
    except Refused as refusal:
        fix = _ABSENT if is_group else "check the id, and have this person open the bot's chat and press Start"
        return Finding("failed", f"{refusal}: {fix}")
    return Finding("ok", "the bot knows this chat")


async def _group(client: Client, chat: str, listens: bool) -> Finding:
    me = await client.me()
    member = await client.call(GetChatMember(chat_id=chat, user_id=me.id))
    if member.status in ("left", "kicked") or not getattr(member, "is_member", True):
        return Finding("failed", f"the bot is not in this group: {_ABSENT}")
    if isinstance(member, types.ChatMemberRestricted) and not member.can_send_messages:
        return Finding("failed", "the bot may not write here: let it send messages, in the group's permissions")
    if listens and member.status != "administrator" and not me.can_read_all_group_messages:
        return Finding("failed", f"in privacy mode, the bot sees no @mentions here: {PRIVACY_FIX}")
    return Finding("ok", "the bot is a member")


def _polling(info: types.WebhookInfo) -> Finding:
    if info.url:
        fix = "If another program uses this bot, give each a bot of its own"
        return Finding("warning", f"the bot has a webhook, which `seedgate run` will remove in order to poll. {fix}")
    return Finding("ok", "no webhook stands in the way of polling")


def _webhook(info: types.WebhookInfo, ours: str | None) -> Finding:
    if not ours:
        return Finding("failed", f"{ADDRESS_RULE}: set `http.public_url`")
    if info.url != ours:
        return Finding("warning", f"the webhook is not {ours} yet. `seedgate run` sets it")
    if info.pending_update_count and info.last_error_message:
        return Finding("failed", f"Telegram cannot deliver ({info.last_error_message}): make {ours} reach the gateway")
    return Finding("ok", f"Telegram delivers to {ours}")
