"""The tools that seeds have forged."""

from pydantic import JsonValue
from sqlalchemy import Index
from sqlmodel import Field

from gateway.storage.db.columns import Row, json_field


class ForgedTool(Row, table=True):
    """A tool that a seed has forged.

    `definition` never changes. A session tool has a `conversation`, and ends when that is cleared up to `position`.

    `share` is the approval that would share it. `holder` is the process that has its source, where that is not stored.
    `call` is the call that forged it, and `origin` says where it came from.
    """

    __tablename__ = "forged_tools"
    __table_args__ = (Index("forged_tools_by_place", "seed", "conversation"),)

    id: str = Field(primary_key=True)
    seed: str
    name: str
    person: str
    tenant: str | None = None
    conversation: str | None = None
    position: int = 0
    call: str | None = None
    origin: str
    definition: dict[str, JsonValue] = json_field(dict[str, JsonValue])
    verdicts: list[dict[str, JsonValue]] = json_field(list[dict[str, JsonValue]])
    untrusted: bool = False
    active: bool = True
    holder: str | None = None
    share: str | None = Field(None, index=True)
    uses: int = 0
    successes: int = 0
    seconds: float = 0
    last_used_at: float | None = None
    created_at: float
