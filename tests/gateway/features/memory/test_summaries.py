import asyncio

import pytest

from gateway.features.memory.tables import Summary
from gateway.ops.privacy.erasure import erase
from gateway.storage.db.subject import Subject
from tests.fakes.model import ToolCall
from tests.harness import person

GIST = "Earlier, somebody was named Wilhelmina."


class Chat:
    """A room whose model has a small window, and writes summaries when `writing` is set."""

    def __init__(self, site, desk):
        self.site, self.desk, self.asked, self.writing = site, desk, [], asyncio.Event()
        self.writing.set()
        site.model.behaviour = lambda request: self._summarise(request) if not request.tools else site.director(request)

    async def _summarise(self, request):
        self.asked.append(request)
        await self.writing.wait()
        return GIST

    async def say(self, user, *steps, text="Padding. " * 90):
        turn = await self.site.ask(self.desk.room, user, *steps, text=text)
        await turn.answered()
        await self.site.settle()
        if self.writing.is_set():
            await self.site.runtime.settle()
        return turn.requests[-1]

    async def until_asked(self, times=1):
        for _ in range(20):
            await self.say("ana")
            if len(self.asked) >= times:
                return
        raise AssertionError("no summary was asked for")

    async def afresh(self):
        await self.desk.room.command(self.desk.platform.user("ana"), "new")


@pytest.fixture
async def chat(site):
    rule = {"tool": "add_note", "requesters": [person(await site.connect("telegram"), "ana")], "tier": 1}
    model = site.model.settings | {"context_window": 3000}
    desk = await site.desk("telegram", model=model, tools=["read_page", "add_note"], rules=[rule], stream=False)
    await site.start()
    return Chat(site, desk)


async def test_no_turn_is_dropped_before_it_is_summarised_and_new_clears_the_summary(site, chat):
    await chat.say("ana", text="My name is Wilhelmina")
    await chat.until_asked(2)
    first, second = chat.asked
    assert "My name is" in first.last_user and GIST in second.last_user and "My name is" not in second.last_user

    request = await chat.say("ana")
    assert GIST in request.notes and "My name is" not in request.transcript
    seen = first.last_user + second.last_user + request.transcript
    assert [tag for tag in site.director.scripts if seen.count(tag) not in (1, 2)] == []

    await chat.afresh()
    await chat.until_asked(3)
    assert GIST not in chat.asked[-1].last_user


@pytest.mark.parametrize(("user", "steps"), [("ben", []), ("ana", [ToolCall("read_page", {"name": "news"})])])
async def test_a_summary_keeps_the_speakers_and_the_untrusted_mark_of_what_it_replaces(site, chat, user, steps):
    await chat.say(user, *steps, text="hello")
    await chat.until_asked(2)
    (summary,) = site.rows(Summary)
    assert summary.untrusted is bool(steps)
    assert {each.id for each in summary.speakers} == {person(chat.desk.platform, name) for name in (user, "ana")}
    await site.ask(chat.desk.room, "ana", ToolCall("add_note", {"text": "after"}))
    await chat.desk.card("after")

    store, project, id = site.runtime.store, site.runtime.project, person(chat.desk.platform, user)
    await site.settle()
    assert await erase(store, site.clock, project, Subject.of(project, id[:-1])) == {}
    assert (await erase(store, site.clock, project, Subject.of(project, id)))["summaries"] == 1


async def test_a_summary_that_new_overtakes_is_thrown_away(site, chat):
    chat.writing.clear()
    await chat.until_asked()
    await chat.afresh()
    await site.settle()
    chat.writing.set()
    await site.runtime.settle()
    assert not site.rows(Summary) and len(chat.asked) == 1
