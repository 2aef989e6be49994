"""The keys of `posting`, in a seed and in gateway.yaml."""

import contextlib
import hashlib
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from yarl import URL

from gateway.config.schedules import Approve, Cron, Every
from gateway.core.clock import UNITS
from gateway.core.names import Destination
from gateway.core.settings import AnyCase, Count, Duration, Many, Name, OrOff, Settings

Priority = Literal["low", "normal", "high", "breaking"]


def _web_address(written: str) -> str:
    with contextlib.suppress(ValueError):
        if (url := URL(written.strip())).scheme in ("http", "https") and url.host and " " not in url.host:
            return written.strip()
    raise ValueError("write the feed's whole address, such as https://example.org/feed.xml")


def _zero_is_off(written: object) -> object:
    return False if str(written).strip().lower().rstrip("smhd") == "0" else written


Topic = Annotated[Name, AnyCase]


class FeedSettings(Settings):
    bare = "url"

    url: Annotated[str, AfterValidator(_web_address)] = Field(repr=False)
    name: str | None = None
    every: Every = 15 * UNITS["m"]
    category: Topic | None = None
    priority: Annotated[Priority, AnyCase] = "normal"

    @property
    def key(self) -> str:
        """Stands for the address in the database, since that may hold a token."""
        return hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:16]

    @property
    def host(self) -> str:
        return URL(self.url).host or ""

    @property
    def label(self) -> str:
        """For operators: without a password, a query, or any part of the path that is long enough for a token."""
        return self.name or self.host + re.sub(r"[^/]{16,}", "…", URL(self.url).path)


class PostingSettings(Settings):
    """A seed's `posting` setting. `every` or `cron` gives it ticks. `answers` names the seeds whose posts it hears."""

    never_empty = ("to",)

    to: Many[Destination]
    feeds: Many[FeedSettings] = ()
    topics: Many[Topic] = ()
    tips: bool = False
    every: Every | None = None
    cron: Cron | None = None
    answers: Many[str] = ()
    prompt: str | None = None
    max_per_hour: Count = 4
    quarantine: Annotated[OrOff[Duration], BeforeValidator(_zero_is_off)] = UNITS["d"]
    approve: Approve = "auto"

    @model_validator(mode="after")
    def _can_be_moved(self) -> Self:
        if self.every and self.cron:
            raise ValueError("write only one of `every` and `cron`")
        if not (self.feeds or self.tips or self.every or self.cron or self.answers):
            raise ValueError("nothing could move it to post. Add `feeds`, `tips: true`, `every`, `cron` or `answers`")
        return self

    def follows(self, feed: FeedSettings) -> bool:
        """A feed with no category is this seed's own choice, and so is never filtered out."""
        return not (self.topics and feed.category) or feed.category in self.topics


class PostingLimits(Settings):
    """The gateway's limits on posting. For all seeds together."""

    max_per_hour: Count = 60
    tips_per_hour: Count = 10
    max_depth: Count = 2
