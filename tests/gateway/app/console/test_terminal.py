import asyncio
import contextlib
import io
import sys

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output.plain_text import PlainTextOutput

from channels.events import Place
from gateway.app.console.chat_client import ChatClient
from gateway.app.console.local_worker import LocalWorker, open_client
from gateway.core.clock import Clock
from gateway.core.errors import ConfigError
from gateway.core.secrets import Secrets
from gateway.features.registry import load
from gateway.pipeline.engine import TERMINAL_POLL_EVERY
from gateway.storage.db.tables import Process, TurnRow
from seedgate.cli import app
from seedgate.cli.chat_piped import Piped
from seedgate.cli.chat_prompt import Prompted
from tests.fakes.model import ToolCall
from tests.fakes.waiting import Signal
from tests.gateway.app.console.support import REFUND, shop


@contextlib.asynccontextmanager
async def client(site, thread=None):
    site.write()
    async with open_client(load(site.folder / "gateway.yaml"), Secrets(), Clock()) as runtime:
        yield ChatClient(runtime, Place("shop", thread))


async def pipe(site, *lines):
    async with client(site) as room:
        await Piped(room, io.BytesIO("\n".join(lines).encode()).readline).run()
        return room.runtime.store.read_now(lambda tx: tx.find(TurnRow, "created_at"))


class Screen(io.StringIO):
    def __init__(self, keys):
        super().__init__()
        self.keys, self._changed, self._seen = keys, Signal(), 0

    def write(self, text):
        self._changed.fire()
        return super().write(text)

    async def shows(self, text):
        """Waits for text that comes after what was last waited for."""
        assert await self._changed.until(lambda: text in self.getvalue()[self._seen :], 10), self.getvalue()
        self._seen = self.getvalue().index(text, self._seen) + len(text)

    async def enter(self, line, then):
        self.keys.send_text(f"{line}\r")
        await self.shows(then)


@contextlib.asynccontextmanager
async def terminal(site):
    with create_pipe_input() as keys, create_app_session(keys, PlainTextOutput(screen := Screen(keys))):
        async with client(site) as room:
            session = asyncio.create_task(Prompted(room).run())
            try:
                yield screen
            finally:
                keys.close()
                await session


async def test_piped_lines_are_answered_in_turn_and_control_characters_are_spelt_out(site, capsys):
    shop(site)
    first, second = site.director.script("Hello, **Ana**."), site.director.script("Ana\x1b[2J")
    await pipe(site, first.tag, "", second.tag, "/new")
    assert capsys.readouterr().out.startswith("Hello, Ana.\nAna⟨U+001B⟩[2J\nStarting afresh.")
    assert "Hello" in second.requests[0].transcript


async def test_a_pipe_cannot_approve_but_says_how_and_the_next_chat_goes_on(site, capsys):
    shop(site)
    script = site.director.script(REFUND)
    await pipe(site, script.tag, "/approve")
    (approval,) = site.cli("approvals", "list")
    assert f"seedgate approvals approve {approval['id']} -c " in capsys.readouterr().out
    assert not site.calls("refund")
    site.cli("approvals", "approve", approval["id"])
    await pipe(site)
    assert script.done in capsys.readouterr().out


async def test_alone_it_runs_no_other_conversation_and_connects_no_platform(site):
    shop(site)
    discord = await site.connect("discord")
    async with client(site, "other") as other:
        await other.say("1", "left for a gateway")
    assert [turn.status for turn in await pipe(site, "hello")] == ["queued", "ended"]
    assert not discord.calls


async def test_it_stands_down_for_a_gateway_and_takes_over_when_that_is_gone(site):
    shop(site)
    async with client(site) as room:
        local_worker = LocalWorker(room)
        await local_worker.check(needed=True)
        await site.start()
        assert sorted(process.serves for process in site.rows(Process)) == [False, True]
        await local_worker.check(needed=True)
        await site.service.supervisor.keep()
        assert (local_worker.on_duty, "web" in site.service.supervisor.connections) == (False, True)
        await site.stop()
        for needed in (False, True):
            await local_worker.check(needed)
            assert local_worker.on_duty == needed
        await local_worker.close()


async def test_every_button_works_at_the_prompt(site):
    site.config["reviewers"] = {"ops": {"channels": ["web:inbox"], "approvers": ["web:user:operator"], "grants": "1h"}}
    shop(site)
    first, second, note = (
        site.director.script(call)
        for call in (REFUND, ToolCall("refund", {"order": 18, "amount": 9}), ToolCall("add_note", {"text": "hi"}))
    )
    async with terminal(site) as screen:
        await screen.enter(first.tag, then="/approve  /deny  /send-back  /edit  /allow-for-1h")
        await screen.enter(second.tag, then="/approve 2")
        await screen.enter("/approve", then="Which one?")
        await screen.enter("/send-back 2", then="What should be different?")
        await screen.enter("Too late", then=second.done)
        await screen.enter("/edit", then="Alt-Enter")
        await screen.enter("\x15amount: 5", then="$5 back")
        await screen.enter("/approve", then=first.done)
        await screen.enter(note.tag, then="/looks-fine")
        await screen.enter("/flag", then="Flagged by operator")
    assert site.calls("refund") == [{"order": 17, "amount": 5}]
    assert "Too late" in second.results[0]


async def test_an_answer_shows_while_it_grows_and_ctrl_c_stops_it(site):
    shop(site)
    site.model.before_chunk = lambda index: asyncio.Event().wait() if index == 4 else asyncio.sleep(0)
    script = site.director.script("Once upon a time there was a very long story.")
    async with terminal(site) as screen:
        await screen.enter(script.tag, then="Once upon")
        screen.keys.send_text("\x03")
        await screen.shows("Stopped.")


@pytest.mark.parametrize(("seed", "fault"), [("shoe", "no seed `shoe`"), ("shop/a b", "cannot name a thread")])
async def test_a_wrong_name_is_refused(site, seed, fault):
    shop(site)
    site.write()
    with pytest.raises(ConfigError, match=fault):
        app(["chat", seed, "-c", str(site.folder / "gateway.yaml")], standalone_mode=False)


@pytest.mark.slow
async def test_beside_a_gateway_that_gateway_runs_the_turn(site):
    shop(site)
    await site.start()
    script = site.director.script()
    command = (sys.executable, "-X", "importtime", "-m", "seedgate", "chat", "-c", site.folder / "gateway.yaml")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    await site.advance(3600)  # its lease has to outlast the other process's start, by that one's clock
    ended = asyncio.create_task(
        (await asyncio.create_subprocess_exec(*command, **pipes)).communicate(script.tag.encode())
    )
    while not (await asyncio.wait([ended], timeout=0.05))[0]:
        await site.service.poll()
    printed, imported = (output.decode() for output in ended.result())
    assert printed == f"{script.done}\n"
    assert "litellm" not in imported


async def test_a_gateway_looks_often_for_the_turns_of_a_terminal_that_is_in_use(site):
    shop(site)
    await site.start()
    async with client(site) as room:
        await room.say("1", site.director.script().tag)
        await site.settle()  # the usual poll finds the first
        await site.clock.sleeping(TERMINAL_POLL_EVERY)
        await ChatClient(room.runtime, Place("shop", "other")).say("2", site.director.script().tag)
        site.clock.advance(TERMINAL_POLL_EVERY)
        await site.until(lambda: len(site.rows(TurnRow, status="ended")) == 2)


async def test_a_chat_has_a_folder_for_its_index_and_closes_what_its_turns_opened(site):
    closed = []

    @contextlib.asynccontextmanager
    async def part(runtime):
        yield runtime.folder
        closed.append(True)

    shop(site)
    async with client(site) as room:
        assert (await room.runtime.resource(part)).is_dir()
    assert closed == [True]
