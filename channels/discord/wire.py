"""The fields of Discord's objects that the adapter reads. Events and REST answers share them."""

from __future__ import annotations

from datetime import datetime

from discord import ChannelType
from discord.utils import snowflake_time
from pydantic import BaseModel

from channels.events import Place

_THREADS = {ChannelType.news_thread.value, ChannelType.public_thread.value, ChannelType.private_thread.value}
_FORUMS = {ChannelType.forum.value, ChannelType.media.value}
_WITH_THREADS = {ChannelType.text.value, ChannelType.news.value, *_FORUMS}
_ROOMS = {ChannelType.voice.value, ChannelType.stage_voice.value, *_WITH_THREADS}


class Identified(BaseModel):
    id: str


class User(Identified):
    username: str
    global_name: str | None = None
    bot: bool = False


class Member(BaseModel):
    user: User | None = None
    nick: str | None = None
    roles: list[str] = []


class MentionedUser(User):
    member: Member = Member()


class RoleTags(BaseModel):
    bot_id: str | None = None


class Role(Identified):
    name: str
    permissions: int = 0
    tags: RoleTags = RoleTags()


class RoleEvent(BaseModel):
    guild_id: str
    role: Role


class ThreadMetadata(BaseModel):
    archive_timestamp: datetime


class Overwrite(Identified):
    allow: int
    deny: int


class Channel(Identified):
    type: int
    name: str | None = None
    guild_id: str | None = None
    parent_id: str | None = None
    recipients: list[Identified] = []
    permission_overwrites: list[Overwrite] = []
    last_message_id: str | None = None

    @classmethod
    def direct(cls, id: str, peer: str) -> Channel:
        return cls(id=id, type=ChannelType.private.value, recipients=[Identified(id=peer)])

    @property
    def is_forum(self) -> bool:
        return self.type in _FORUMS

    @property
    def is_room(self) -> bool:
        return self.type in _ROOMS

    @property
    def has_threads(self) -> bool:
        return self.type in _WITH_THREADS

    @property
    def has_private_threads(self) -> bool:
        return self.type == ChannelType.text.value

    def is_quiet_since(self, moment: datetime) -> bool:
        return self.last_message_id is not None and snowflake_time(int(self.last_message_id)) < moment

    @property
    def place(self) -> Place:
        # The parent of anything but a thread is only its category.
        if self.type in _THREADS and self.parent_id:
            return Place(self.parent_id, thread=self.id, private=self.type == ChannelType.private_thread.value)
        return Place(self.id, peer=self.recipients[0].id if self.recipients else None)


class ArchivedThread(Channel):
    thread_metadata: ThreadMetadata


class ArchivedThreads(BaseModel):
    threads: list[ArchivedThread]
    has_more: bool


class Guild(Identified):
    roles: list[Role] = []
    channels: list[Channel] = []
    threads: list[Channel] = []


class Ready(BaseModel):
    application: Identified
    guilds: list[Identified]


class StartLimit(BaseModel):
    remaining: int
    reset_after: float  # milliseconds


class GatewayInfo(BaseModel):
    url: str
    session_start_limit: StartLimit


class Attachment(Identified):
    filename: str
    url: str
    size: int
    content_type: str | None = None
    waveform: str | None = None


class EmbedField(BaseModel):
    name: str
    value: str


class Named(BaseModel):
    name: str | None = None
    url: str | None = None


class Text(BaseModel):
    text: str | None = None


class Embed(BaseModel):
    type: str = "rich"
    author: Named | None = None
    title: str | None = None
    url: str | None = None
    description: str | None = None
    fields: list[EmbedField] = []
    image: Named | None = None
    thumbnail: Named | None = None
    video: Named | None = None
    footer: Text | None = None
    timestamp: str | None = None


class Component(BaseModel):
    """A component of any type, an option of a menu, or an item of a gallery."""

    type: int = 0
    content: str | None = None
    label: str | None = None
    emoji: Named | None = None
    url: str | None = None
    name: str | None = None
    description: str | None = None
    placeholder: str | None = None
    options: list[Component] = []
    items: list[Component] = []
    components: list[Component] = []
    accessory: Component | None = None


class PollAnswer(BaseModel):
    answer_id: int = 0
    poll_media: Text


class AnswerCount(BaseModel):
    id: int
    count: int


class PollResults(BaseModel):
    answer_counts: list[AnswerCount] = []


class Poll(BaseModel):
    question: Text
    answers: list[PollAnswer] = []
    results: PollResults | None = None


class Body(BaseModel):
    """The fields that a message shares with the snapshot of one that it forwards."""

    content: str = ""
    embeds: list[Embed] = []
    components: list[Component] = []
    sticker_items: list[Named] = []
    poll: Poll | None = None
    attachments: list[Attachment] = []
    mentions: list[MentionedUser] = []
    mention_roles: list[str] = []


class Snapshot(BaseModel):
    message: Body


class Message(Identified, Body):
    """A message. Only an event has `guild_id` and `member`."""

    type: int
    channel_id: str
    author: User
    timestamp: datetime
    guild_id: str | None = None
    member: Member | None = None
    webhook_id: str | None = None
    nonce: str | int | None = None
    referenced_message: Message | None = None
    message_snapshots: list[Snapshot] = []

    @property
    def bodies(self) -> list[Body]:
        return [self, *(snapshot.message for snapshot in self.message_snapshots)]

    @property
    def files(self) -> list[Attachment]:
        return [file for body in self.bodies for file in body.attachments]


class Option(BaseModel):
    value: str = ""


class Labelled(BaseModel):
    component: Option


class InteractionData(BaseModel):
    name: str = ""
    options: list[Option] = []
    custom_id: str = ""
    components: list[Labelled] = []


class Interaction(Identified):
    """A click, a command or a submitted modal. It has a `member` in a server, and a `user` elsewhere."""

    type: int
    application_id: str
    token: str
    channel: Channel
    data: InteractionData
    guild_id: str | None = None
    member: Member | None = None
    user: User | None = None


class CommandOption(BaseModel):
    type: int
    name: str
    description: str
    required: bool = False


class SlashCommand(BaseModel):
    name: str
    description: str
    options: list[CommandOption] = []
    contexts: list[int] | None = None
