"""What comes in from a platform, in terms that are the same for all of them. Every id is text."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Place:
    """A room or a direct chat, or a thread of one.

    `channel` is the room even for a thread that the platform treats as a channel of its own.
    `peer` is the other person of a direct chat. With a peer, `channel` may be empty: the adapter opens the chat.
    A `private` thread is one that not everyone in its room can read. That has no part in which place it is.
    """

    channel: str
    thread: str | None = None
    peer: str | None = None
    private: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class User:
    """An account on a platform.

    `member` says that the platform vouches for them as one of the team. `roles` is None if the event has none.
    `unverified` says that they may be a member, but the look-up that would show it has failed.
    """

    id: str
    name: str
    bot: bool = False
    member: bool = False
    roles: frozenset[str] | None = None
    unverified: bool = False


OUTSIDER = User("", "someone outside this chat")
"""Whoever wrote a forwarded text. They must not pass for the person who forwarded it."""


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that came with a message.

    `handle` is whatever lets the adapter download it later, after a restart too. It holds no token.
    """

    handle: str
    name: str
    mime: str = ""
    size: int | None = None
    voice: bool = False


@dataclass(frozen=True, slots=True)
class Quoted:
    """The message that another one replies to. `mine` says that the bot wrote it. `id` is as `send` gave it."""

    author: User
    text: str
    mine: bool = False
    attachments: tuple[Attachment, ...] = ()
    id: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Message:
    """Something that a person or another bot wrote. The bot's own messages and edits are not events.

    `place` is where the answer belongs. `id` is unique in `place.channel`, and the same on every delivery.
    `text` is as people read it: the bot's own mention removed, other mentions as @name, escapes undone.
    `mentions_me` is also true of a reply to the bot.

    With `may_continue`, the gateway waits a moment for the author's next message there, and joins the two if their
    `album` is the same or both have none. The texts of a paste are joined with nothing between them.
    """

    id: str
    place: Place
    author: User
    text: str
    sent_at: datetime
    mentions_me: bool = False
    mentions_others: bool = False
    forwarded: bool = False
    quoted: Quoted | None = None
    attachments: tuple[Attachment, ...] = ()
    link: str | None = None
    album: str | None = None
    may_continue: bool = False


@dataclass(frozen=True, slots=True)
class Command:
    """One of `Host.commands`, run in the platform's own way. `name` is in lower case, with no slash."""

    id: str
    place: Place
    author: User
    name: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class Click:
    """A press of a button. `value` comes from the client, so it may be anything."""

    id: str
    place: Place
    author: User
    value: str


@dataclass(frozen=True, slots=True)
class Submission:
    """The answer to a `Prompt`, with that prompt's `value` and the place of the click that led to it."""

    id: str
    place: Place
    author: User
    value: str
    text: str


@dataclass(frozen=True, slots=True)
class Renumbered:
    """A change of a room's id."""

    old: str
    new: str


Event = Message | Command | Click | Submission | Renumbered


@dataclass(frozen=True, slots=True)
class Notice:
    """A short answer in Markdown, shown only to the event's author where the platform can do that.

    If it has `in_public`, others must not read it. Where a room would, it gets that text in its place.
    """

    markdown: str
    in_public: str | None = None


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request for typed input.

    Asks whoever clicked for one text. It comes back as a `Submission`, after a restart too.
    """

    title: str
    label: str
    value: str
    initial: str = ""


Response = Notice | Prompt | None
