"""One person on each platform's fake, behind the driver that the conformance cases ask for."""

import pytest

from channels.conformance.driver import Shown
from channels.events import Place
from tests import fakes
from tests.harness.timeouts import unhurried_platform


class FakeDriver:
    def __init__(self, fake):
        self.fake, self.platform, self.settings = fake, unhurried_platform(fake.name), fake.settings
        self.ann = fake.user("ann")
        self.support, self.dm = fake.room("support"), fake.dm(self.ann)
        self.user, self.room, self.direct = self.ann.id, Place(self.support.id), Place(self.dm.id, peer=self.ann.id)
        self.action = self.prompt = None

    def message(self, id):
        """Telegram numbers each chat's messages from the start, so the room's wins."""
        return self.support.by_id.get(id) or self.dm.by_id[id]

    async def say(self, place, text, *, mention=False):
        return (await self.fake.chats[place.channel].say(self.ann, text, mention=mention, thread=place.thread)).id

    async def redeliver(self, message):
        self.fake.redeliver(self.message(message))

    async def send_unparsable(self):
        self.fake.send_unparsable()

    async def command(self, place, name, text):
        if self.fake.name == "slack":
            name, text = "seedgate", f"{name} {text}"
        self.action = await self.fake.chats[place.channel].command(self.ann, name, text)

    async def click(self, message, label):
        self.action = await self.message(message).click(self.ann, label)
        assert self.action.acked_in is not None

    async def notice(self):
        return await self.action.expect_notice()

    async def prompted(self):
        self.prompt = await self.action.expect_modal()

    async def submit(self, text):
        self.action = await self.prompt.submit(text)

    def shown(self, place):
        return [
            Shown(message.id, message.text, tuple(button.label for button in message.buttons))
            for message in self.fake.chats[place.channel].replies
            if message.thread == place.thread and not message.only_for
        ]


class TelegramDriver(FakeDriver):
    """A prompt is a message to reply to, and only a click's notice is not an ordinary message."""

    async def notice(self):
        if self.action.kind == "click" and not self.prompt:
            return await super().notice()
        answer = await self.action.chat.expect(lambda message: not message.buttons)
        return answer.text

    async def prompted(self):
        self.prompt = await self.action.chat.expect(lambda message: not message.buttons)

    async def submit(self, text):
        await self.prompt.chat.say(self.ann, text, reply_to=self.prompt)


@pytest.fixture(params=fakes.PLATFORMS, ids=lambda platform: platform.name)
async def fake(request, untimed):
    async with request.param() as fake:
        yield fake


@pytest.fixture
def driver(fake):
    return (TelegramDriver if fake.name == "telegram" else FakeDriver)(fake)
