"""A project in a temporary folder, the fakes that it talks to, and the processes that serve it."""

import asyncio
import contextlib
import os
import sys
import tempfile
import time
from argparse import ArgumentTypeError
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import yaml
from sqlalchemy import inspect

from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.features.registry import load
from gateway.storage import project_data
from gateway.storage.db.database import Database
from gateway.storage.db.store import Store
from tests.fakes import Chat, Message, Model, Platform, User

ROOT = Path(__file__).parents[1]
INSTRUCTIONS = "You are the support agent of Acme. Be brief, and use your tools."
PATIENCE = 180  # seconds after which something counts as never


@dataclass
class Process:
    child: asyncio.subprocess.Process
    started_at: float

    @property
    def megabytes(self) -> float:
        return float(psutil.Process(self.child.pid).memory_info().rss / 1e6)

    @property
    def cpu_seconds(self) -> float:
        times = psutil.Process(self.child.pid).cpu_times()
        return float(times.user + times.system)

    async def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.child.kill()
        await self.child.wait()


@dataclass
class Site:
    """Each platform has a seed of its own, which anyone may talk to, and a reviewer who gets cards in a direct chat."""

    folder: Path
    model: Model
    platforms: Sequence[Platform]
    processes: list[Process] = field(default_factory=list)

    def configure(self, *, database: str | None = None, gateway: Mapping[str, object] = {}, **seed: object) -> None:
        """`seed` is more keys for every seed. Rooms have to exist by now, since they are bound by id."""
        settings = {
            "model": self.model.settings,
            "database": database,
            "http": "off",
            "strangers": {"tokens_per_day": "off", "open_requests": "off"},
            "accounts": {platform.name: platform.settings for platform in self.platforms},
            "reviewers": {platform.name: _reviewers(platform) for platform in self.platforms},
            "tools": {"modules": ["benchmarks.tools"]},
            **gateway,
        }
        (self.folder / "gateway.yaml").write_text(yaml.safe_dump(settings))
        (self.folder / ".env").write_text("SEEDGATE_SIGNING_KEY=only-for-benchmarks-0123456789abcdef\n")
        (self.folder / "seeds").mkdir(exist_ok=True)
        for platform in self.platforms:
            (self.folder / "seeds" / f"{platform.name}.yaml").write_text(yaml.safe_dump(_seed(platform) | seed))

    @property
    def project(self) -> Project:
        return load(self.folder / "gateway.yaml")

    @contextlib.contextmanager
    def store(self) -> Iterator[Store]:
        with project_data.opened(self.project, Clock(), writes=True) as data:
            yield data.store

    async def spawn(self, module: str, *arguments: str, terminal: int | None = None) -> Process:
        """It sees none of the caller's keys or proxies. `terminal` is its end of a pseudo-terminal."""
        environment = {"PATH": os.defpath, "HOME": str(self.folder), "PYTHONPATH": str(ROOT)}
        environment["PROMPT_TOOLKIT_NO_CPR"] = "1"  # nothing here says where the cursor is
        started_at = time.monotonic()
        with (self.folder / "output.log").open("ab") as log:
            command = sys.executable, "-m", module, *arguments
            child = await asyncio.create_subprocess_exec(
                *command, cwd=self.folder, env=environment, stdin=terminal, stdout=terminal or log, stderr=log
            )
        self.processes.append(Process(child, started_at))
        return self.processes[-1]

    async def start(self) -> Process:
        return await self.spawn("seedgate", "run")

    async def connected(self) -> None:
        for platform in self.platforms:
            await platform.connected(PATIENCE)

    def log_tail(self) -> str:
        log = self.folder / "output.log"
        return log.read_text(errors="replace")[-3000:] if log.exists() else ""


@contextlib.asynccontextmanager
async def open_site(*kinds: Callable[[], Platform]) -> AsyncIterator[Site]:
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seedgate-benchmark-")))
        model = await stack.enter_async_context(Model())
        site = Site(folder, model, [await stack.enter_async_context(kind()) for kind in kinds])
        try:
            yield site
        except Exception as error:
            error.add_note(f"The end of the processes' output:\n{site.log_tail()}")
            raise
        finally:
            for process in site.processes:
                await process.kill()


def empty_database(url: str) -> str:
    """The type of a `--database` option."""
    with Database.postgres(url).transaction(write=False) as connection:
        if inspect(connection).get_table_names():
            raise ArgumentTypeError("it has tables in it. Give an empty one: the benchmark leaves its data there")
    return url


def direct_chat(platform: Platform, name: str) -> Chat:
    return platform.dm(platform.user(name))


def reviewer_chat(platform: Platform) -> Chat:
    return direct_chat(platform, "reviewer")


def asker(chat: Chat) -> User:
    return chat.peer or chat.platform.user("member")


async def say(chat: Chat, text: str) -> Message:
    """Address the bot: in a room, that takes a mention."""
    return await chat.say(asker(chat), text, mention=not chat.peer)


async def time_turn(chat: Chat, text: str, answer: str = "") -> float:
    """Seconds from a message to the bot's first message with `answer` in it."""
    asked = await say(chat, text)
    return (await chat.expect(answer, PATIENCE)).at - asked.at


async def until(condition: Callable[[], object], timeout: float = PATIENCE) -> bool:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.02)
    return True


def _reviewers(platform: Platform) -> dict[str, object]:
    reviewer_chat(platform)
    reviewer = f"{platform.name}:user:{platform.user('reviewer').id}"
    return {"channels": [reviewer], "approvers": [reviewer]}


def _seed(platform: Platform) -> dict[str, object]:
    places = ["dm", *(room.id for room in platform.rooms.values())]
    return {
        "steering": False,
        "instructions": INSTRUCTIONS,
        "reviewers": platform.name,
        "channels": [{"address": f"{platform.name}:{place}", "allow": "everyone"} for place in places],
    }
