"""What may move a seed to post."""

from dataclasses import dataclass
from typing import Literal

from gateway.config.posting import FeedSettings, Priority
from gateway.core.people import Actor
from gateway.features.proactive.posting.entries import Entry
from gateway.storage.db.transaction import new_id

Kind = Literal["feed", "tip", "tick", "reply"]


@dataclass(frozen=True)
class Stimulus:
    """Something that may move a seed to post.

    A seed observes each `event` once. `gist` is what a card shows, and `text` what the writer gets.

    Of a reply, `event` is the post that it would answer, and `depth` is 1 if that post answered nobody.
    """

    kind: Kind
    event: str
    priority: Priority
    source: str
    gist: str
    text: str = ""
    category: str | None = None
    sender: Actor | None = None
    depth: int = 0


def feed_item(feed: FeedSettings, entry: Entry) -> Stimulus:
    source, text = feed.name or feed.host, "\n".join(filter(None, (entry.title, entry.link, entry.body)))
    gist = entry.title or entry.body[:200]
    return Stimulus("feed", entry.story, feed.priority, source, gist, text, feed.category)


def tip(sender: Actor, text: str, from_reviewer: bool) -> Stimulus:
    return Stimulus("tip", new_id(16), "high" if from_reviewer else "normal", "chat", text, text, sender=sender)


def tick() -> Stimulus:
    return Stimulus("tick", new_id(16), "low", "clock", "Its time to post has come.")


def post_of(seed: str, post: str, text: str, depth: int) -> Stimulus:
    return Stimulus("reply", post, "low", seed, text, text, depth=depth)
