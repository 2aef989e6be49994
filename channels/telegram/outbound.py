"""Sends, edits and deletes messages."""

from collections.abc import Awaitable, Callable
from typing import TypedDict, TypeVar

from aiogram import types
from aiogram.methods import (
    DeleteMessage,
    EditMessageText,
    SendChatAction,
    SendDocument,
    SendMessage,
    SendPhoto,
    SendVoice,
)

from channels.content import Button, File
from channels.events import Place
from channels.failures import Refused
from channels.telegram.client import TRANSFER_SECONDS, Client
from channels.telegram.errors import BadRequest
from channels.telegram.render import Part

ResultT = TypeVar("ResultT")
Entities = list[types.MessageEntity] | None

GENERAL_TOPIC = "1"
BUTTONS_IN_A_ROW = 2
LARGEST_UPLOAD = 50 << 20
LARGEST_PHOTO = 10 << 20
PHOTO_TYPES = ("image/jpeg", "image/png")
VOICE_TYPES = ("audio/ogg", "audio/opus", "audio/mpeg", "audio/mp4")
BUTTON_STYLES = {"primary": "success", "danger": "danger", "plain": None}


class _Destination(TypedDict):
    chat_id: str
    message_thread_id: int | None


def chat_of(place: Place) -> str:
    """A direct chat has the id of its person."""
    return place.channel or place.peer or ""


async def send(client: Client, place: Place, part: Part, markup: types.ForceReply | None = None) -> str:
    if part.file:
        return str((await _upload(client, place, part.file)).message_id)
    reply = None
    if part.reply_to and not place.peer:
        reply = types.ReplyParameters(message_id=_number(part.reply_to), allow_sending_without_reply=True)

    def request(text: str, entities: Entities) -> Awaitable[types.Message]:
        method = SendMessage(
            **_destination(place),
            text=text,
            entities=entities,
            link_preview_options=types.LinkPreviewOptions(is_disabled=True),
            reply_markup=markup or _keyboard(part.buttons),
            reply_parameters=reply,
            disable_notification=True if reply else None,
        )
        return client.call(method)

    return str((await _formatted_or_plain(part, request)).message_id)


async def edit(client: Client, place: Place, message: str, part: Part) -> None:
    def request(text: str, entities: Entities) -> Awaitable[object]:
        method = EditMessageText(
            chat_id=chat_of(place),
            message_id=_number(message),
            text=text,
            entities=entities,
            link_preview_options=types.LinkPreviewOptions(is_disabled=True),
            reply_markup=_keyboard(part.buttons),
        )
        return client.call(method)

    try:
        await _formatted_or_plain(part, request)
    except BadRequest as refusal:
        if not refusal.mentions("not modified"):
            raise


async def delete(client: Client, place: Place, message: str) -> None:
    try:
        await client.call(DeleteMessage(chat_id=chat_of(place), message_id=_number(message)))
    except BadRequest as refusal:
        if not refusal.mentions("to delete not found"):
            raise


async def show_typing(client: Client, place: Place) -> None:
    await client.call(SendChatAction(**_destination(place), action="typing"))


async def _formatted_or_plain(part: Part, request: Callable[[str, Entities], Awaitable[ResultT]]) -> ResultT:
    try:
        return await request(part.text, [types.MessageEntity(**entity._asdict()) for entity in part.entities] or None)
    except BadRequest as refusal:
        if not (part.entities and refusal.mentions("entit", "url")):
            raise
    return await request(part.plain, None)


async def _upload(client: Client, place: Place, file: File) -> types.Message:
    if len(file.data) > LARGEST_UPLOAD:
        raise Refused(f"{file.name} is larger than the {LARGEST_UPLOAD >> 20} MB that Telegram takes from a bot")
    upload, to = types.BufferedInputFile(file.data, file.name), _destination(place)
    try:
        if file.voice and file.mime in VOICE_TYPES:
            return await client.call(SendVoice(**to, voice=upload), TRANSFER_SECONDS)
        if file.mime in PHOTO_TYPES and len(file.data) <= LARGEST_PHOTO:
            return await client.call(SendPhoto(**to, photo=upload), TRANSFER_SECONDS)
    except BadRequest:
        pass  # People can forbid voice notes, and photos must have ordinary proportions. A document has no such rules.
    return await client.call(SendDocument(**to, document=upload), TRANSFER_SECONDS)


def _destination(place: Place) -> _Destination:
    # A forum's General topic is reached by naming no topic.
    topic = _number(place.thread) if place.thread and place.thread != GENERAL_TOPIC else None
    return {"chat_id": chat_of(place), "message_thread_id": topic}


def _keyboard(buttons: tuple[Button, ...]) -> types.InlineKeyboardMarkup | None:
    keys = [
        types.InlineKeyboardButton(text=button.label, callback_data=button.value, style=BUTTON_STYLES[button.style])
        for button in buttons
    ]
    rows = [keys[start : start + BUTTONS_IN_A_ROW] for start in range(0, len(keys), BUTTONS_IN_A_ROW)]
    return types.InlineKeyboardMarkup(inline_keyboard=rows) if rows else None


def _number(id: str) -> int:
    if not id.isdecimal():
        raise Refused(f"{id!r} is not the id of a Telegram message or topic, which is a number")
    return int(id)
