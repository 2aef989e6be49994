"""A project folder, the fakes that it talks to, and the gateway that serves it."""

import asyncio
import contextlib
import io
import json
from dataclasses import dataclass
from functools import partial

import yaml

from gateway.app.service import Service, open_runtime
from gateway.core.secrets import Secrets
from gateway.features.registry import load
from gateway.storage import project_data
from gateway.storage.audit.keys import KEY_FILE, VARIABLE
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import AccountState
from seedgate.cli import app
from tests import fakes
from tests.fakes.waiting import PATIENCE

from . import shop
from .clock import ManualClock
from .script import Director
from .timeouts import unhurried

FAKES = {fake.name: fake for fake in fakes.PLATFORMS}
PLATFORMS = tuple(FAKES)
SIGNING_KEY = "the-same-key-on-every-site-0123456789abcdef"


def address(chat, thread=None):
    place = f"user:{chat.peer.id}" if chat.peer else chat.id
    return f"{chat.platform.name}:{place}" + (f"/{thread}" if thread else "")


def person(platform, name):
    return f"{platform.name}:user:{platform.user(name).id}"


def _lay_data(project):
    """Migrating an empty database, and deriving a new key, would each take longer than a typical test."""
    if not project_data.exists(project):
        key = project_data.data_folder(project) / KEY_FILE
        if VARIABLE not in project.variables and not key.exists():
            key.touch(0o600)
            key.write_text(SIGNING_KEY)
        with (
            contextlib.closing(project_data.database_of(project)) as database,
            contextlib.closing(database.engine.raw_connection()) as target,
            contextlib.closing(project_data._blank().engine.raw_connection()) as blank,
        ):
            blank.backup(target.driver_connection)


@dataclass
class Desk:
    """A seed that answers in `room`, and its group, whose cards go to `reviews`. `seed` and `group` are their keys."""

    platform: fakes.Platform
    room: fakes.Chat
    reviews: fakes.Chat
    seed: dict
    group: dict

    async def card(self, text=""):
        """The next card with buttons that holds `text`."""
        return await self.reviews.expect(lambda message: message.buttons and text in message.text)

    async def press(self, card, name, button):
        return await card.click(card.chat.platform.user(name), button)

    async def type_in(self, card, name, button, text):
        """Press a button that asks for text, and give it."""
        click = await self.press(card, name, button)
        if card.chat.platform.name != "telegram":
            return await (await click.expect_modal()).submit(text)
        prompt = await card.chat.expect(lambda message: message.at > click.at and not message.buttons)
        return await card.chat.say(click.user, text, reply_to=prompt)


class Site:
    """Fill in `config` and `seeds`, then `start()`. Accounts are named after their platforms."""

    def __init__(self, folder):
        self.folder, self.clock, self.director = folder, ManualClock(), Director()
        self.platforms, self.seeds = {}, {}
        self.config = {"http": "off", "accounts": {}, "tools": {"modules": ["tests.harness.shop"]}}
        self.ledger = shop.ledger = shop.Ledger()
        self.service, self.paced = None, False
        self._fakes, self._gateway = contextlib.AsyncExitStack(), contextlib.AsyncExitStack()

    async def __aenter__(self):
        self.model = await self._fakes.enter_async_context(fakes.Model())
        self.model.behaviour = self.director
        self.config["model"] = self.model.settings
        return self

    async def __aexit__(self, *_):
        await self.crash()
        await self._fakes.aclose()

    @property
    def violations(self):
        return [violation for fake in (self.model, *self.platforms.values()) for violation in fake.violations]

    # The project

    async def connect(self, name):
        if name not in self.platforms:
            self.platforms[name] = await self._fakes.enter_async_context(FAKES[name]())
            self.config["accounts"][name] = self.platforms[name].settings
        return self.platforms[name]

    def seed(self, id, **settings):
        self.seeds[id] = {"instructions": f"You are the seed {id}.", "steering": False, **settings}
        return self.seeds[id]

    async def desk(self, platform="discord", name="shop", group=None, **seed):
        fake = await self.connect(platform)
        room, reviews = fake.room(name), fake.room(f"{name}-reviews")
        group = {
            "channels": [address(reviews)],
            "approvers": [person(fake, "ravi"), person(fake, "rosa")],
            **(group or {}),
        }
        self.config.setdefault("reviewers", {})[name] = group
        seed = self.seed(name, **{"reviewers": name, "channels": [address(room)], **seed})
        return Desk(fake, room, reviews, seed, group)

    def write(self):
        (self.folder / "seeds").mkdir(exist_ok=True)
        for id, seed in self.seeds.items():
            (self.folder / "seeds" / f"{id}.yaml").write_text(yaml.safe_dump(seed, sort_keys=False))
        (self.folder / "gateway.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    # The gateway

    async def start(self, connected=None):
        """Returns once the accounts in `connected`, by default all, hear events."""
        self.write()
        read = partial(load, self.folder / "gateway.yaml")
        _lay_data(project := read())
        self.runtime = await self._gateway.enter_async_context(open_runtime(project, Secrets(), self.clock))
        for adapter in map(unhurried, self.runtime.adapters.values()):
            if not self.paced:
                adapter.account_rate, adapter.chat_rate = None, lambda place: None
        self.service = Service(self.runtime, read)
        await self._gateway.enter_async_context(self.service.running())
        for name in self.platforms if connected is None else connected:
            await self.platforms[name].connected()
            await self.until(partial(self._hears, name))

    def _hears(self, account):
        """Until its first connection is on record, an account would not catch up on what it misses."""
        is_connected = self.service.supervisor.connections[account].state == "connected"
        return is_connected and any(state.first_heard for state in self.rows(AccountState, name=account))

    async def stop(self):
        """As on SIGTERM."""
        await self._gateway.aclose()
        self.service = None

    async def crash(self):
        """As on kill -9: from this moment on, nothing more is written."""
        if self.service:

            def refuse(*_):
                raise StoreDown("the process is dead")

            self.runtime.store._commit = self.runtime.store._writer._commit = refuse
            self.clock.timeouts.jobs_at_shutdown = 0.3  # a job would wait for the store until the clock is moved
            for task in self._busy():
                task.cancel()
        await self.stop()

    async def restart(self):
        await self.stop()
        await self.start()

    async def reload(self):
        self.write()
        self.service.reloader.asked.set()
        await self.service.reloader.check()

    async def advance(self, seconds):
        """Move the clock, and let the gateway notice."""
        self.clock.advance(seconds)
        await self.runtime.lease.renew()
        await self.service.poll()

    async def settle(self):
        """Wait until no turn runs and nothing is being sent. It cannot wait for an event that is still on its way."""
        async with asyncio.timeout(PATIENCE):
            await self.runtime.store.write(lambda tx: None)
            await self.service.poll()
            while busy := self._busy():
                await asyncio.wait(busy)

    async def until(self, probe):
        """For a state that announces itself in no other way. It rests between looks, to spare the CPU."""
        async with asyncio.timeout(PATIENCE):
            while not (found := probe()):  # noqa: ASYNC110
                await asyncio.sleep(0.002)
        return found

    def _busy(self):
        workers = [connection.delivery for connection in self.service.supervisor.connections.values()]
        return [*self.service.worker._draining.values(), *(task for delivery in workers for task in delivery._tasks)]

    def rows(self, table, **where):
        return self.runtime.store.read_now(lambda tx: tx.find(table, **where))

    def cli(self, *arguments):
        """Run a command beside the gateway and return its JSON. Its errors are raised as they are."""
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            app([*arguments, "-c", str(self.folder / "gateway.yaml"), "--json"], standalone_mode=False)
        return json.loads(printed.getvalue())

    # People

    async def ask(self, chat, user, *steps, text="please", **how):
        """Send a message, with a mention if it is in a room, whose turn the model plays as `steps`."""
        script = self.director.script(*steps)
        author = chat.platform.user(user) if isinstance(user, str) else user
        script.message = await chat.say(author, f"{text} {script.tag}", **{"mention": not chat.peer, **how})
        return script

    async def follow(self, earlier, user, *steps, **how):
        """Like `ask`, in the conversation of an earlier turn."""
        message = earlier.message
        starts_thread = message.chat.platform.name == "slack" and not message.chat.peer
        thread = message.thread or (message.id if starts_thread else None)
        return await self.ask(message.chat, user, *steps, thread=thread, **how)

    async def flush(self, earlier, user=None):
        """Run one more turn in that conversation to its end, so that whatever was going to happen has happened."""
        turn = await self.follow(earlier, user or earlier.message.author)
        await turn.answered()
        await self.settle()
        return turn

    def calls(self, tool):
        return [arguments for name, arguments in self.ledger.calls if name == tool]
