"""The cases about what goes out. What comes in never passes through this adapter: the console's tests cover it."""

import re
from datetime import UTC, datetime
from html import unescape

import pytest

from channels.conformance.driver import Shown
from channels.conformance.suite import Fixtures, Interacting, Sending
from channels.content import Card
from channels.events import Command, Message, Place, User
from channels.markdown.html import document_html
from channels.platforms import AccountSettings, Platform
from channels.web.adapter import WebAdapter
from channels.web.inbound import typed
from channels.web.markup import card_html


class MemoryBoard:
    """A board, and its driver."""

    user, room, direct, settings = "operator", Place("support"), Place("", peer="operator"), {}

    def __init__(self):
        self.platform = Platform(AccountSettings, lambda *_: WebAdapter(self))
        self.places, self.contents = {}, {}

    async def add(self, place, key, content):
        self.places.setdefault(key, place)
        self.contents.setdefault(key, content)

    async def replace(self, key, content):
        self.contents[key] = content

    def shown(self, place):
        return [self._seen(key) for key, content in self.contents.items() if content and self.places[key] == place]

    def _seen(self, key):
        content = self.contents[key]
        html = str(card_html(content) if isinstance(content, Card) else document_html(content.document()))
        text = unescape(re.sub("<.*?>", "", re.sub("</(p|pre)>", "\n", html))).strip()
        return Shown(key, text, tuple(re.findall("<button.*?>(.*?)<", html)))


class TestWeb(Fixtures, Sending):
    test_buttons_come_last_on_a_long_card = Interacting.test_buttons_come_last_on_a_long_card
    test_an_edit_without_buttons_removes_them = Interacting.test_an_edit_without_buttons_removes_them
    test_an_unknown_room_is_refused = None  # a board has every room, and the config names only those of seeds

    @pytest.fixture
    def driver(self):
        return MemoryBoard()

    async def test_it_is_connected_at_once(self, host):
        assert not host.outages


@pytest.mark.parametrize(
    ("text", "command"),
    [("/new", ("new", "")), (" /Sum-up a\nb ", ("sum-up", "a\nb")), ("/new/x", None), ("a /new", None), ("/tmp", None)],
)
def test_a_slash_and_a_known_word_make_a_command(text, command):
    about, now = ("1", Place("support"), User("operator", "operator")), datetime.now(UTC)
    event = typed(*about, text, now, ("new", "sum-up"))
    assert event == (Command(*about, *command) if command else Message(*about, text, now))
