"""What is typed into a search, and how it is compared.

Text is compared here and not in SQL, where only A to Z have a letter case on SQLite and on some Postgres servers.
"""

import re
import unicodedata
from collections.abc import Collection
from datetime import date, datetime, time
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, StringConstraints

from gateway.config.project import Project

Term = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]

_WORD = re.compile(r'["“„]([^"“”]+)["“”]|([^\s"“”]+)')


class Terms(BaseModel):
    """The fields that every search has."""

    q: Term = ""
    seed: Term = ""
    until: Annotated[date, Field(ge=date(1971, 1, 1), le=date(9000, 1, 1))] | None = None

    @property
    def words(self) -> list[str]:
        """Folded. What stands in quotes counts as one."""
        return [phrase or word for phrase, word in _WORD.findall(fold(self.q))]

    def latest(self, project: Project) -> float | None:
        """The end of the day `until`, in the gateway's zone."""
        zone = ZoneInfo(project.settings.timezone)
        return datetime.combine(self.until, time.max, zone).timestamp() if self.until else None


def fold(text: str) -> str:
    """The same for every letter case and Unicode spelling. Turkish has two kinds of i, which count as one."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i").replace("\u0131", "i")


def has_all(words: Collection[str], text: str) -> bool:
    return all(map(fold(text).__contains__, words))


def ids_of(project: Project, person: str) -> Collection[str]:
    """Those of a name in `people`, or an id itself. There are none for any other name."""
    listed = [id for name, ids in project.settings.people.items() if fold(name) == fold(person) for id in ids]
    return listed or ([person] if ":" in person else [])
