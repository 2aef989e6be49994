"""What an adapter does for the gateway, and what the gateway does for an adapter."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Generic, Protocol, TypeVar

from pydantic import BaseModel

from channels.content import Content
from channels.events import Attachment, Event, Message, Place, Response
from channels.failures import Refused
from channels.findings import Finding
from channels.notes import Notes
from channels.timeouts import Timeouts

PartT = TypeVar("PartT", bound=BaseModel)

ANY_ROOM = "*"


class Host(Protocol):
    """The gateway, as one account sees it."""

    @property
    def commands(self) -> Mapping[str, str]:
        """The commands to register, with their descriptions."""

    @property
    def overhears(self) -> bool:
        """Whether some seed answers messages in a room that do not mention the bot."""

    @property
    def rooms(self) -> Collection[str]:
        """The rooms that the config names now, as it writes them, and `ANY_ROOM` if a seed answers in all."""

    async def receive(self, event: Event) -> Response:
        """Returns once the event is stored: acknowledge it only then, and not if this raises. Repeats are harmless."""

    def connected(self, *, caught_up: bool = False) -> None:
        """Events flow. Say so after every reconnection too, so that what was missed is fetched.

        An adapter that has gone on from a stored cursor has missed nothing, and is `caught_up`.
        """

    def disconnected(self, reason: str) -> None:
        """Events have stopped, and the adapter is reconnecting."""

    async def remember(self, key: str, value: str) -> None:
        """Keep a short note across restarts."""

    async def recall(self, key: str) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Rate:
    """A rate limit.

    At most `count` sends and edits in any `seconds`. Without `counts_edits`, only a draft's edits are held to it.
    Without `counts_drafts`, they are spaced out by it, and take nothing from the count.
    """

    count: int
    seconds: float
    counts_edits: bool = True
    counts_drafts: bool = True


@dataclass(frozen=True, slots=True)
class ThreadPage:
    """Some of a chat's threads. `cursor` asks for the next page, and is None on the last."""

    threads: Collection[Place] = ()
    cursor: str | None = None


@dataclass(frozen=True, slots=True)
class WebhookAnswer:
    status: int
    body: str = ""
    content_type: str = "text/plain"


class Adapter(ABC, Generic[PartT]):
    """One account on one platform. It raises only `channels.failures`, and leaves retries and pacing to the gateway.

    Every method works without `listen`, since another process may hold the connection.
    """

    follows_threads: ClassVar[bool] = False
    """Whether a thread is one discussion, in which a follow-up needs no mention."""

    account_rate: ClassVar[Rate | None] = None

    @cached_property
    def timeouts(self) -> Timeouts:
        """Only the built-in adapters use these."""
        return Timeouts()

    @abstractmethod
    async def listen(self, host: Host) -> None:
        """Hand events to `host` until cancelled. After `Unavailable` it is called again, with a back-off.

        It notices a connection that has silently stalled. An update that it cannot read is logged and skipped.
        """

    @abstractmethod
    def render(self, content: Content) -> Sequence[PartT]:
        """One part for each platform message, each valid alone. Pure: the same content gives equal parts.

        Make it a `staticmethod` of a module's function, and a very long reply is rendered in another process.
        """

    @abstractmethod
    async def send(self, place: Place, part: PartT, key: str, tried_since: datetime | None = None) -> str:
        """Post a part, and return the message's id.

        `key` (up to 25 letters and digits) is the same on every attempt. With `tried_since`, an attempt made after that
        time may have gone through: where the platform can tell, return that message instead of posting again.
        """

    @abstractmethod
    async def edit(self, place: Place, message: str, part: PartT) -> None:
        """Make a message show `part`. It is no error if it already does."""

    @abstractmethod
    async def delete(self, place: Place, message: str) -> None:
        """It is no error if the message is gone."""

    @abstractmethod
    async def close(self) -> None: ...

    # What follows is optional.

    @property
    def has_history(self) -> bool:
        return type(self).history is not Adapter.history

    def use_notes(self, notes: Notes) -> None:
        """Called once, before anything else. Unlike the host's notes, these can be reached without `listen`."""
        return

    def chat_rate(self, place: Place) -> Rate | None:
        return None

    async def show_working(self, place: Place, message: str) -> float | None:
        """Show that `message` is being answered. Returns the seconds after which to call again, if the sign fades."""
        return None

    async def open_thread(self, place: Place, message: str, title: str) -> Place:
        """The thread under one of the bot's messages, or `place` itself where it can have none. Safe to repeat."""
        return replace(place, thread=message) if self.follows_threads and not place.thread else place

    async def history(self, place: Place, since: datetime) -> AsyncIterator[Message]:
        """What others wrote in exactly this place after `since`, oldest first."""
        return
        yield

    async def chats(self) -> Collection[Place]:
        """The rooms that the bot is in, and either all of its direct chats or none. Asked only during `listen`."""
        return ()

    async def active_threads(self, chat: Place, since: datetime, cursor: str | None = None) -> ThreadPage:
        """Every thread of a chat in which something may have been written after `since`, however old the thread is.

        It is asked only during `listen`. The gateway pauses between pages, and asks again for one that failed.
        """
        return ThreadPage()

    async def quiet_threads(self, place: Place, since: datetime) -> Collection[str]:
        """Threads in which nothing was written after `since`, so that their `history` need not be read.

        `place` is the thread that is read next. Name those of its room that one request can vouch for.
        """
        return ()

    async def thread_above(self, place: Place, message: str, limit: int) -> Sequence[Message]:
        """The last `limit` messages of others before `message` in its thread, starter included, oldest first."""
        return ()

    async def roles(self, user: str, among: Collection[str]) -> frozenset[str]:
        """Which of these roles the user has, as of a few seconds ago at most."""
        return frozenset()

    async def is_public(self, room: str) -> bool:
        """Whether the whole team may read a room. Only then does what a seed remembers of it reach other rooms."""
        return False

    async def is_member(self, room: str, user: str) -> bool:
        """Whether this user may read a room that is not public."""
        return False

    async def lets_read(self, room: str, users: Collection[str]) -> bool:
        """Whether a person with these ids may read a room that `is_public`. Only a platform with no team need ask."""
        return True

    async def is_guest(self, user: str) -> bool:
        """Whether the platform knows this user to be from outside the team."""
        return False

    async def is_shared(self, room: str) -> bool:
        """Whether another organisation reads along in a room."""
        return False

    async def room_name(self, room: str) -> str | None:
        """A room's name as people write it, such as #support. Cards show it, if the room `is_public`."""
        return None

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        """Raises `Refused` rather than read more than `limit` bytes."""
        raise Refused("this platform has no files")

    async def webhook(self, host: Host, headers: Mapping[str, str], body: bytes) -> WebhookAnswer:
        """Check the signature of a delivery over HTTP, and hand on its event. Header names are in lower case."""
        return WebhookAnswer(404)

    async def examine(self) -> Sequence[Finding]:
        """Try the account's tokens and settings, for `seedgate doctor`. It raises if the account cannot sign in.

        Another process may be listening: post nothing, change nothing, and take no event away from it.
        """
        return [Finding("skipped", "this platform's adapter has no checks")]

    async def examine_overhearing(self) -> Sequence[Finding]:
        """Likewise, what would keep the bot from reading messages that do not mention it. Asked if a seed has to."""
        return ()

    async def examine_place(self, place: Place, listens: bool) -> Finding:
        """Likewise, whether the bot could write in a place, and if a seed `listens` there, whether it would hear."""
        return Finding("skipped", "this platform's adapter has no checks")
