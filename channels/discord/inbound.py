"""Reads Discord's messages and interactions as events."""

import re
from datetime import UTC, datetime

from discord import InteractionType, MessageType

from channels.describing import lines
from channels.discord import wire
from channels.discord.describing import HIDDEN, described
from channels.discord.directory import Directory
from channels.events import OUTSIDER, Attachment, Click, Command, Message, Place, Quoted, Submission, User

# All other types are Discord's own notes: joins, pins, boosts, new threads.
_WRITTEN = {
    kind.value
    for kind in (
        MessageType.default,
        MessageType.reply,
        MessageType.chat_input_command,
        MessageType.context_menu_command,
    )
}
_TOKEN = re.compile(r"<(?P<sigil>@&|@|#)!?(?P<id>\d+)>(?P<space> ?)|<a?(?P<emoji>:\w+:)\d+>")
_MOMENT = re.compile(r"<t:([0-9]{1,11})(?::[a-zA-Z])?>")


class MessageReader:
    def __init__(self, me: str, directory: Directory) -> None:
        self._me = me
        self._directory = directory

    async def read(self, raw: wire.Message, direct: bool = False, even_hidden: bool = False) -> Message | None:
        """None for the bot's own messages, Discord's notes, and a hidden message that is not for the bot.

        Knowing that the message is `direct` saves a request for its channel.
        """
        if raw.author.id == self._me or raw.type not in _WRITTEN:
            return None
        if direct:
            self._directory.add_channel(wire.Channel.direct(raw.channel_id, peer=raw.author.id))
        channel = await self._directory.channel(raw.channel_id)
        if channel.guild_id and any(role not in self._directory.roles for role in raw.mention_roles):
            await self._directory.learn_roles(channel.guild_id)
        mentioned = [*(user.id for user in raw.mentions), *raw.mention_roles]
        quoted = self._quoted(raw.referenced_message) if raw.referenced_message else None
        mentions_me = any(map(self._is_me, mentioned)) or bool(quoted and quoted.mine)
        if not (_has_content(raw) or mentions_me or even_hidden):
            return None
        return Message(
            id=raw.id,
            place=channel.place,
            author=_author(raw),
            text=self._text(raw),
            sent_at=raw.timestamp,
            mentions_me=mentions_me,
            mentions_others=not all(map(self._is_me, mentioned)),
            forwarded=bool(raw.message_snapshots),
            quoted=quoted,
            attachments=tuple(_attachment(raw, file) for file in raw.files),
            link=f"https://discord.com/channels/{channel.guild_id or '@me'}/{raw.channel_id}/{raw.id}",
        )

    def _is_me(self, id: str) -> bool:
        """Discord gives a bot a role of the same name, and people pick either from the list."""
        role = self._directory.roles.get(id)
        return self._me == (role.tags.bot_id if role else id)

    def _quoted(self, raw: wire.Message) -> Quoted:
        author = OUTSIDER if raw.message_snapshots else _author(raw)
        files = tuple(_attachment(raw, file) for file in raw.files)
        return Quoted(author, self._text(raw), mine=raw.author.id == self._me, attachments=files, id=raw.id)

    def _text(self, raw: wire.Message) -> str:
        """No message is empty. It only seems so to a bot that lacks the Message Content intent."""
        passages = (
            self._readable(described(body, is_typed=body is raw and not _author(raw).bot), body) for body in raw.bodies
        )
        return lines(*passages).strip() if _has_content(raw) else HIDDEN

    def _readable(self, text: str, body: wire.Body) -> str:
        people = {user.id: _user(user, user.member).name for user in body.mentions}

        def spell(token: re.Match[str]) -> str:
            target = token["id"]
            if token["emoji"] or self._is_me(target):
                return token["emoji"] or ""
            named = self._directory.roles.get(target) or self._directory.channels.get(target)
            name = people.get(target) or (named and named.name) or target
            return f"{token['sigil'][0]}{name}{token['space']}"

        return _MOMENT.sub(_spell_moment, _TOKEN.sub(spell, text))


def read_interaction(raw: wire.Interaction) -> Command | Click | Submission:
    person = raw.member.user if raw.member else raw.user
    if not person:
        raise ValueError("the interaction names no user")
    author = _user(person, raw.member, raw.guild_id)
    place = raw.channel.place if raw.guild_id else Place(raw.channel.id, peer=author.id)
    data = raw.data
    match InteractionType(raw.type):
        case InteractionType.application_command:
            return Command(raw.id, place, author, data.name.lower(), " ".join(option.value for option in data.options))
        case InteractionType.component:
            return Click(raw.id, place, author, data.custom_id)
        case InteractionType.modal_submit:
            text = "".join(box.component.value for box in data.components)
            return Submission(raw.id, place, author, data.custom_id, text)
        case other:
            raise ValueError(f"no interaction of type {other} was asked for")


def _user(user: wire.User, member: wire.Member | None, guild: str | None = None, webhook: bool = False) -> User:
    name = (member and member.nick) or user.global_name or user.username
    # Every member has the role @everyone, whose id is the server's.
    roles = frozenset((guild, *member.roles)) if member and guild else None
    return User(user.id, name, bot=user.bot or webhook, roles=roles)


def _author(raw: wire.Message) -> User:
    return _user(raw.author, raw.member, raw.guild_id, webhook=raw.webhook_id is not None)


def _has_content(raw: wire.Message) -> bool:
    return any(body.attachments or described(body, is_typed=False) for body in raw.bodies)


def _spell_moment(token: re.Match[str]) -> str:
    return f"{datetime.fromtimestamp(int(token[1]), UTC):%Y-%m-%d %H:%M:%S} UTC"


def _attachment(raw: wire.Message, file: wire.Attachment) -> Attachment:
    """A file's address is signed and expires, so the handle names the message, which has a fresh one."""
    mime = (file.content_type or "").partition(";")[0]
    return Attachment(f"{raw.channel_id}/{raw.id}/{file.id}", file.filename, mime, file.size, file.waveform is not None)
