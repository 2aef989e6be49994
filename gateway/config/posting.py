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
    """The feed's address."""
    name: str | None = None
    """What alerts call it."""
    every: Every = 15 * UNITS["m"]
    """The time between polls."""
    category: Topic | None = None
    """Its category. Outside `topics`, the feed is not polled."""
    priority: Annotated[Priority, AnyCase] = "normal"
    """How much its items urge a post."""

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
    """A seed's `posting` setting. `every` or `cron` gives it ticks."""

    never_empty = ("to",)

    to: Many[Destination]
    """Where its posts go."""
    feeds: Many[FeedSettings] = ()
    """The RSS, Atom or JSON feeds that it follows."""
    topics: Many[Topic] = ()
    """The categories that it cares about."""
    tips: bool = False
    """Whether it takes `/tip`."""
    every: Every | None = None
    """How often it may post with no news."""
    cron: Cron | None = None
    """The same, as a cron expression."""
    answers: Many[str] = ()
    """The seeds whose posts it may answer."""
    prompt: str | None = None
    """Further instructions for writing posts."""
    max_per_hour: Count = 4
    """Its posts in any 60 minutes."""
    quarantine: Annotated[OrOff[Duration], BeforeValidator(_zero_is_off)] = UNITS["d"]
    """How long all of a new poster's posts are reviewed."""
    approve: Approve = "auto"
    """Whether posts are reviewed. `auto` reviews those that rest on untrusted content."""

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
    """Posts of all seeds together."""
    tips_per_hour: Count = 10
    """Tips from each person."""
    max_depth: Count = 2
    """How many answers may follow one another under a post."""
