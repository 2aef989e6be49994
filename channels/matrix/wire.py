"""Matrix's JSON, as far as the adapter reads it. Anyone in a room can send any content, so it is validated."""

import logging
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from channels.choices import Menu, Question

log = logging.getLogger(__name__)

Json = dict[str, Any]
EventId = Annotated[str, Field(pattern=r"^\$\S+$", max_length=255)]

MESSAGE, REACTION, ENCRYPTED, MEMBER = "m.room.message", "m.reaction", "m.room.encrypted", "m.room.member"
RELATES_TO = "m.relates_to"

# The adapter's own fields. They stay on the homeserver, so their names are a format.
MENU, QUESTION, KEY = "seedgate.menu", "seedgate.question", "seedgate.key"


class RoomEvent(BaseModel):
    event_id: EventId
    type: str
    sender: str = Field(pattern=r"^@[^\s:]+:[^\s/]+$")
    origin_server_ts: int
    content: Json
    state_key: str | None = None
    membership_before: Any = Field(None, validation_alias=AliasPath("unsigned", "prev_content", "membership"))
    last_edit: Json | None = Field(None, validation_alias=AliasPath("unsigned", "m.relations", "m.replace"))

    @property
    def sent_at(self) -> datetime:
        return datetime.fromtimestamp(self.origin_server_ts / 1000, UTC)


def room_events(raw: Iterable[Json]) -> Iterator[RoomEvent]:
    for each in raw:
        try:
            yield RoomEvent.model_validate(each)
        except ValidationError:
            log.warning("Skipped a Matrix event that cannot be read: %r", each.get("event_id"))


class Relation(BaseModel):
    rel_type: str | None = None
    event_id: EventId | None = None
    key: str = ""
    in_reply_to: EventId | None = Field(None, validation_alias=AliasPath("m.in_reply_to", "event_id"))
    is_falling_back: bool = False

    @property
    def thread(self) -> str | None:
        return self.event_id if self.rel_type == "m.thread" else None

    @property
    def replies_to(self) -> str | None:
        """Every message in a thread poses as a reply, for clients that have no threads."""
        return None if self.thread and self.is_falling_back else self.in_reply_to


class FileKey(BaseModel):
    """What decrypts an uploaded file."""

    key: str = Field(validation_alias=AliasPath("key", "k"))
    sha256: str = Field(validation_alias=AliasPath("hashes", "sha256"))
    iv: str


class MessageContent(BaseModel):
    msgtype: str
    body: str
    formatted_body: str | None = None
    relation: Relation = Field(Relation(), validation_alias=RELATES_TO)
    mentioned: list[str] | None = Field(None, validation_alias=AliasPath("m.mentions", "user_ids"))

    filename: str | None = None
    url: str | None = None
    file: Json | None = None
    mime: str | None = Field(None, validation_alias=AliasPath("info", "mimetype"))
    size: int | None = Field(None, validation_alias=AliasPath("info", "size"))
    voice: Json | None = Field(None, validation_alias="org.matrix.msc3245.voice")

    menu: Menu = Field(Menu(), validation_alias=MENU)
    question: Question | None = Field(None, validation_alias=QUESTION)

    @property
    def is_from_bot(self) -> bool:
        """Matrix does not mark accounts as bots. By convention, they send notices."""
        return self.msgtype == "m.notice"
