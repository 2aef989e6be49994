"""Telegram's messages and button presses, as events."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from aiogram import types

from channels.describing import labelled, lines, linked, unseen
from channels.events import OUTSIDER, Attachment, Click, Command, Message, Place, Quoted, Renumbered, User
from channels.markdown.plain import utf16_length
from channels.telegram.describing import described, described_elsewhere, forwarded_from

SUPERGROUP_BASE = -(10**12)
LONGEST_TEXT = 4096
SPLIT_FROM = 3500  # A client cuts a longer paste at the limit, or at a line break or space before it.
_RICH_MEDIA = ("photo", "video", "animation", "audio", "voice_note", "document", "map")
_RICH_ENTITIES = {"mention": "mention", "text_mention": "text_mention", "url": "text_link"}


class _Words(NamedTuple):
    text: str
    mentions_me: bool
    mentions_others: bool


def read_message(
    raw: types.Message, me: types.User, commands: Callable[[], Collection[str]]
) -> Message | Command | Renumbered | None:
    """None for the bot's own messages and Telegram's notes, such as that somebody joined."""
    if raw.migrate_to_chat_id or raw.migrate_from_chat_id:
        return Renumbered(str(raw.migrate_from_chat_id or raw.chat.id), str(raw.migrate_to_chat_id or raw.chat.id))
    author, attachments = _author(raw), _attachments(raw)
    has_content = raw.text or raw.rich_message or raw.caption or attachments or described(raw)
    if not author or author.id == str(me.id) or not has_content:
        return None
    number, place, forwarded = str(raw.message_id), _place(raw), _is_forwarded(raw)
    if not forwarded and (command := _command(raw, me, commands)):
        return Command(number, place, author, *command)
    words, quoted = _words(raw, me), _quoted(raw, me)
    return Message(
        number,
        place,
        author,
        lines(forwarded_from(raw), words.text, described(raw)) + _cut_off(raw),
        raw.date,
        mentions_me=(words.mentions_me and not forwarded) or bool(quoted and quoted.mine),
        mentions_others=words.mentions_others,
        forwarded=forwarded,
        quoted=quoted,
        attachments=attachments,
        link=_link(place, number),
        album=raw.media_group_id,
        may_continue=bool(raw.media_group_id) or _may_be_cut(raw),
    )


def _may_be_cut(raw: types.Message) -> bool:
    return utf16_length(raw.text or "") >= SPLIT_FROM


def _cut_off(raw: types.Message) -> str:
    """What stood between this part of a paste and the next. A cut at the very limit may be in the middle of a word."""
    if not (raw.text and _may_be_cut(raw)):
        return ""
    return "\n" if utf16_length(raw.text) < LONGEST_TEXT else raw.text[len(raw.text.rstrip()) :]


def read_click(query: types.CallbackQuery) -> Click | None:
    if not query.message or query.data is None:
        return None
    return Click(query.id, _place(query.message), _user(query.from_user), query.data)


def menu_name(command: str) -> str:
    return command.replace("-", "_")


def _place(raw: types.Message | types.InaccessibleMessage) -> Place:
    # An ordinary reply has a thread id too, but Telegram refuses a message that is sent to it.
    topic = raw.message_thread_id if isinstance(raw, types.Message) and raw.is_topic_message else None
    chat = str(raw.chat.id)
    return Place(chat, str(topic) if topic else None, chat if raw.chat.type == "private" else None)


def _user(user: types.User) -> User:
    return User(str(user.id), user.full_name, bot=user.is_bot)


def _author(raw: types.Message) -> User | None:
    """An anonymous admin or a channel is known by the chat's id: their `from` is a placeholder that all share."""
    if raw.sender_chat:
        return User(str(raw.sender_chat.id), raw.author_signature or raw.sender_chat.full_name)
    return _user(raw.from_user) if raw.from_user else None


def _is_forwarded(raw: types.Message) -> bool:
    return bool(raw.forward_origin or raw.is_automatic_forward or raw.via_bot)


def _is_me(username: str, me: types.User) -> bool:
    return username.lower() == (me.username or "").lower()


def _command(raw: types.Message, me: types.User, commands: Callable[[], Collection[str]]) -> tuple[str, str] | None:
    first = next((entity for entity in raw.entities or () if entity.type == "bot_command"), None)
    if not (raw.text and first and first.offset == 0):
        return None
    typed, _, addressee = raw.text[1 : first.length].partition("@")
    known = {"start": "start", "pair": "pair"} | {menu_name(name): name for name in commands()}
    name = known.get(typed.lower())
    if name is None or (addressee and not _is_me(addressee, me)):
        return None
    return name, raw.text[first.length :].strip()


def _words(raw: types.Message, me: types.User) -> _Words:
    if raw.rich_message:
        return _rich_words(raw.rich_message, me)
    text = raw.text or raw.caption or ""
    units = text.encode("utf-16-le", "surrogatepass")
    pieces, position, mentioned = [], 0, set()
    for entity in sorted(raw.entities or raw.caption_entities or (), key=lambda entity: entity.offset):
        start, end = entity.offset * 2, (entity.offset + entity.length) * 2
        if start < position or not (read := _read_entity(entity, units[start:end].decode("utf-16-le", "replace"), me)):
            continue
        shown, names_me = read
        pieces += [units[position:start].decode("utf-16-le", "replace"), shown]
        position = end
        mentioned.add(names_me)
    pieces.append(units[position:].decode("utf-16-le", "replace"))
    text = "".join(pieces)
    if pieces[:2] == ["", ""]:  # "@bot, hello" loses its comma with the name
        text = text.lstrip(",:")
    return _Words(text.strip(), True in mentioned, False in mentioned)


def _read_entity(entity: types.MessageEntity, text: str, me: types.User) -> tuple[str, bool | None] | None:
    """What to show in an entity's place, and whether it names the bot, another or (None) nobody."""
    match entity.type:
        case "mention":
            return ("", True) if _is_me(text[1:], me) else (text, False)
        case "text_mention" if entity.user:
            return ("", True) if entity.user.id == me.id else (f"@{text}", False)
        case "bot_command" if "@" in text:
            command, _, addressee = text.partition("@")
            return (command, True) if _is_me(addressee, me) else (text, False)
        case "text_link" if entity.url != text:
            return f"{text} ({entity.url})", None
    return None


def _rich_words(message: types.RichMessage, me: types.User) -> _Words:
    """A line for each block, list item or table row. Mentions and links read as they do in any other message."""
    mentioned: set[bool | None] = set()

    def text_of(node: Any) -> str:
        if not isinstance(node, dict):
            return "".join(map(text_of, node)) if isinstance(node, list) else node or ""
        text = text_of([node.get(key) for key in ("summary", "text", "expression", "alternative_text")])
        if node.get("type") in _RICH_MEDIA:
            text = unseen(node["type"].replace("_", " "))
        if kind := _RICH_ENTITIES.get(node.get("type", "")):
            entity = types.MessageEntity(type=kind, offset=0, length=0, url=node.get("url"), user=node.get("user"))
            text, names_me = _read_entity(entity, text, me) or (text, None)
            mentioned.add(names_me)
        for button in filter(None, (node.get("button"), *node.get("buttons", ()))):
            text += labelled("button", linked(text_of(button.get("text")), button.get("url")))
        box = node.get("has_checkbox") and ("[x]" if node.get("is_checked") else "[ ]")
        marks = "".join(f"{mark} " for mark in (node.get("label"), box) if mark)
        children = (*node.get("blocks", ()), *node.get("items", ()))
        rows = (" | ".join(map(text_of, row)) for row in node.get("cells", ()))
        return marks + lines(text, *map(text_of, children), *rows, *map(text_of, map(node.get, ("caption", "credit"))))

    text = text_of(message.model_dump(exclude_none=True))
    return _Words(text.strip(), True in mentioned, False in mentioned)


def _quoted(raw: types.Message, me: types.User) -> Quoted | None:
    parent = raw.reply_to_message
    # Every message in a topic that is not a reply is delivered as a reply to the topic's creation.
    if not parent or parent.forum_topic_created:
        if raw.quote:
            return Quoted(OUTSIDER, raw.quote.text)
        return Quoted(OUTSIDER, described_elsewhere(raw.external_reply)) if raw.external_reply else None
    author = OUTSIDER if _is_forwarded(parent) else _author(parent) or OUTSIDER
    text = raw.quote.text if raw.quote else lines(_words(parent, me).text, described(parent))
    return Quoted(author, text, author.id == str(me.id), _attachments(parent), str(parent.message_id))


def _attachments(raw: types.Message) -> tuple[Attachment, ...]:
    if sizes := raw.photo or (raw.live_photo and raw.live_photo.photo):
        largest = max(sizes, key=lambda size: size.width)
        return (Attachment(largest.file_id, "photo.jpg", "image/jpeg", largest.file_size),)
    if voice := raw.voice:
        return (Attachment(voice.file_id, "voice.ogg", voice.mime_type or "audio/ogg", voice.file_size, voice=True),)
    if note := raw.video_note:
        return (Attachment(note.file_id, "video.mp4", "video/mp4", note.file_size),)
    if file := raw.document or raw.audio or raw.video or raw.animation:
        return (Attachment(file.file_id, file.file_name or "file", file.mime_type or "", file.file_size),)
    return ()


def _link(place: Place, message: str) -> str | None:
    """Only messages in supergroups have addresses. They open for members alone."""
    supergroup = SUPERGROUP_BASE - int(place.channel)
    topic = f"{place.thread}/" if place.thread else ""
    return f"https://t.me/c/{supergroup}/{topic}{message}" if supergroup > 0 else None
