"""The cases that every adapter passes, against Synapse."""

import asyncio

import pytest

from channels import platforms
from channels.conformance.driver import Shown
from channels.conformance.suite import Conformance
from channels.events import Place
from tests.fakes.waiting import PATIENCE
from tests.synapse.people import choices_in, written

pytestmark = pytest.mark.synapse


class SynapseDriver:
    """The cases share two rooms. Each has a new device of the bot, and sees only what was said since it began."""

    def __init__(self, bot, ana, room, direct):
        self.platform, self._bot, self._ana = platforms.find("matrix"), bot, ana
        self.settings = {"homeserver": bot.url, "token": bot.again().token}
        self.user, self.room, self.direct = ana.id, Place(room), Place(direct, peer=ana.id)
        self._starts = {id: ana.call("GET", "rooms", id, "messages", dir="b", limit=1)["start"] for id in self._both()}
        self._reactions, self._taken = set(), set()

    async def say(self, place, text, *, mention=False):
        return self._ana.send(place.channel, written(text, mention=mention and self._bot.id))

    async def redeliver(self, message):
        """A homeserver repeats an event only for a repeated cursor, which test_account.py covers."""

    async def send_unparsable(self):
        self._ana.send(self.direct.channel, {"msgtype": "m.text", "body": "?", "formatted_body": 7})

    async def command(self, place, name, text):
        await self.say(place, f"!{name} {text}")

    async def click(self, message, label):
        room, text = next((room, texts[message]) for room in self._both() if message in (texts := self._texts(room)))
        sign = next(sign for sign, name in choices_in(text) if name == label)
        # A homeserver takes a reaction only once. A second one is spelt as other clients spell it.
        self._ana.react(room, message, sign + "\N{VARIATION SELECTOR-16}" * ((message, sign) in self._reactions))
        self._reactions.add((message, sign))

    async def notice(self):
        return (await self._next_notice())["content"]["body"]

    async def prompted(self):
        self._prompt = await self._next_notice()

    async def submit(self, text):
        self._ana.send(self._prompt["room_id"], written(text, reply_to=self._prompt["event_id"]))

    def shown(self, place):
        reactions = [each["content"]["m.relates_to"] for each in self._events(place.channel, "m.reaction")]
        offered = {(each["event_id"], each["key"]) for each in reactions}
        return [
            Shown(id, text, tuple(label for sign, label in choices_in(text) if (id, sign) in offered))
            for id, text in self._texts(place.channel).items()
        ]

    def _both(self):
        return self.room.channel, self.direct.channel

    def _events(self, room, type):
        """The bot's, less those that were deleted."""
        query = {"dir": "f", "limit": 100, "from": self._starts[room]}
        events = self._ana.call("GET", "rooms", room, "messages", **query)["chunk"]
        return [each for each in events if (each["sender"], each["type"]) == (self._bot.id, type) and each["content"]]

    def _texts(self, room):
        texts = {}
        for event in self._events(room, "m.room.message"):
            content = event["content"]
            if "m.new_content" not in content and content["msgtype"] == "m.text":
                texts[event["event_id"]] = content["body"]
            elif "m.new_content" in content and (original := content["m.relates_to"]["event_id"]) in texts:
                texts[original] = content["m.new_content"]["body"]
        return texts

    async def _next_notice(self):
        async with asyncio.timeout(PATIENCE):
            while True:
                await asyncio.sleep(0.05)
                for event in (event for room in self._both() for event in self._events(room, "m.room.message")):
                    if event["content"]["msgtype"] == "m.notice" and event["event_id"] not in self._taken:
                        self._taken.add(event["event_id"])
                        return event


@pytest.fixture(scope="module")
def rooms(synapse):
    bot, ana = synapse.register("sam"), synapse.register("ana")
    room, direct = ana.create_room(bot), ana.create_room(bot, is_direct=True)
    bot.join(room)
    bot.join(direct)
    bot.call("PUT", "user", bot.id, "account_data", "m.direct", body={ana.id: [direct]})
    return bot, ana, room, direct


class TestMatrix(Conformance):
    @pytest.fixture
    def driver(self, rooms):
        return SynapseDriver(*rooms)
