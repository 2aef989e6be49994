"""One poll of a feed, as far as the network and the parser go."""

import asyncio
import codecs
import contextlib
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from yarl import URL

from gateway.config.posting import FeedSettings
from gateway.config.project import Project
from gateway.core.child_process import Unreadable, in_child
from gateway.core.secrets import Secrets
from gateway.features.proactive.posting.entries import Entry
from gateway.features.proactive.posting.tables import PollState
from gateway.security.egress.policy import EgressPolicy, FetchError

MOST_BYTES = 5_000_000
SECONDS_TO_FETCH = 15
SECONDS_TO_PARSE = 30
ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.1"


@dataclass(frozen=True)
class Fetched:
    """The result of a poll. `entries` is None if the feed is as it was."""

    etag: str | None
    modified: str | None
    digest: str | None
    entries: list[Entry] | None = None


@dataclass(frozen=True)
class Broken:
    cause: str
    retry_after: float = 0


async def poll(project: Project, secrets: Secrets, feed: FeedSettings, state: PollState) -> Fetched | Broken:
    try:
        return await _poll(project, secrets, feed, state)
    except (FetchError, Unreadable, OSError) as error:
        return Broken(secrets.mask(str(error)))


async def _poll(project: Project, secrets: Secrets, feed: FeedSettings, state: PollState) -> Fetched | Broken:
    from gateway.security.egress.client import fetch

    # The operator chose this host, so it may be private. One that it redirects to is the feed's choice.
    egress = EgressPolicy((feed.host, *project.settings.tools.allow_hosts))
    wishes = {"accept": ACCEPT, "if-none-match": state.etag, "if-modified-since": state.modified}
    headers = {name: value for name, value in wishes.items() if value}
    response = await fetch(feed.url, egress, headers=headers, most_bytes=MOST_BYTES, seconds=SECONDS_TO_FETCH)
    if response.status == 304 and state.digest:
        return Fetched(state.etag, state.modified, state.digest)
    if not response.ok:
        return Broken(f"it answered with HTTP {response.status}", _retry_after(response.headers))
    etag, modified = (_validator(response.headers.get(name, "")) for name in ("etag", "last-modified"))
    if (digest := hashlib.sha256(response.body).hexdigest()) == state.digest:
        return Fetched(etag, modified, digest)
    parsed = await in_child(
        "gateway.features.proactive.posting.parsing", response.body, _known(response.charset), seconds=SECONDS_TO_PARSE
    )
    return Fetched(etag, modified, digest, await asyncio.to_thread(_entries, parsed, response.url, secrets))


def _retry_after(headers: Mapping[str, str]) -> float:
    """It is seconds, or a time by the server's own clock."""
    asked = headers.get("retry-after", "")
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        return (parsedate_to_datetime(asked) - parsedate_to_datetime(headers.get("date", ""))).total_seconds()
    return float(asked) if asked.isdecimal() else 0


def _validator(header: str) -> str | None:
    """One that could not be sent back would fail every later poll."""
    return header if 0 < len(header) <= 500 and header.isascii() and header.isprintable() else None


def _known(charset: str | None) -> str:
    with contextlib.suppress(LookupError, ValueError):
        return codecs.lookup(charset).name if charset else ""
    return ""


def _entries(parsed: bytes, address: str, secrets: Secrets) -> list[Entry]:
    base = URL(address).with_user(None).with_query(None)
    entries = (Entry(*fields) for fields in json.loads(parsed))
    return [Entry(*map(secrets.mask, entry._replace(link=_whole(base, entry.link)))) for entry in entries]


def _whole(base: URL, link: str) -> str:
    with contextlib.suppress(ValueError):
        if link and (url := base.join(URL(link))).scheme in ("http", "https"):
            return link if URL(link).scheme else str(url)
    return ""
