"""A seed that posts, its feed on loopback, and a model that writes what a test tells it to."""

import json
from dataclasses import dataclass, field

import pytest

from gateway.features.proactive.posting import fetching, parsing, poller
from gateway.features.proactive.posting.tables import Observation
from gateway.storage.db.tables import InboxEntry
from tests.gateway.security.egress.loopback import Server
from tests.harness import Desk, Site, address

STORIES = (
    "The harbour gets a second ferry.",
    "A bakery now opens at midnight.",
    "Volunteers counted ninety owls.",
    "Trams will run on Sundays again.",
    "Someone returned a book after sixty years.",
)


def rss(*titles):
    items = "".join(f"<item><title>{title}</title><link>/news/{title}</link></item>" for title in titles)
    return f'<rss version="2.0"><channel><title>Town</title>{items}</channel></rss>'


@dataclass
class Newsroom:
    site: Site
    web: Server
    desk: Desk = None
    drafts: list = field(default_factory=lambda: list(STORIES))

    async def open(self, platform="discord", **posting):
        """The seed `shop`, which is outgoing enough to pass every feed item and tip."""
        self.desk = await self.site.desk(platform, personality={"extraversion": 1})
        self.desk.seed["posting"] = self.posting = self.settings(self.desk.room, **posting)
        self.site.model.behaviour = lambda request: self.drafts.pop(0)
        self.web.serve("/feed", rss("old"))

    def settings(self, room, **posting):
        return {"to": address(room), "topics": "town", "quarantine": 0, "approve": False, "tips": True} | posting

    def feed(self, path="/feed", **more):
        return {"url": self.web.url(path), "every": "1m", "category": "Town"} | more

    async def start(self):
        await self.site.start()
        await self.wait(0)

    async def wait(self, seconds=60):
        await self.site.advance(seconds)
        await poller.check(self.site.runtime.services)
        await self.site.runtime.settle()
        await self.site.settle()

    async def publish(self, *titles):
        self.web.serve("/feed", rss(*titles, "old"))
        await self.wait()

    async def tip(self, text, by="ana", chat=None):
        chat = chat or self.desk.room
        taken = len(self.site.rows(InboxEntry))
        words = ("seedgate", f"tip {text}") if chat.platform.name == "slack" else ("tip", text)
        await chat.command(chat.platform.user(by), *words)
        await self.site.until(lambda: len(self.site.rows(InboxEntry)) > taken)
        await self.site.settle()

    async def approve(self, text):
        card = await self.desk.card(text)
        await self.desk.press(card, "ravi", "Approve")
        await self.site.settle()
        return card

    @property
    def posts(self):
        return [message.text for message in self.desk.room.replies if not message.text.startswith("Thank you")]

    def outcomes(self, seed="shop"):
        return sorted(row.outcome for row in self.site.rows(Observation, seed=seed))


async def _in_this_process(module, data, charset, seconds):
    return json.dumps(parsing.parse(data, charset)).encode()


@pytest.fixture
def news(site, server, monkeypatch):
    """Feeds are parsed without a child process, to save time."""
    monkeypatch.setattr(fetching, "in_child", _in_this_process)
    return Newsroom(site, server)
