"""Sessions, memory hooks, minds, and what an agent holds on to."""

import asyncio

import pytest

from gateway.storage.db.tables import AuditText, TurnRow
from seedgate import ActionError, ConfigError, File, Gateway, agent, gmi, tool
from tests.gateway.app.sdk.support import Scripted, call


def said(request):
    return [message["content"] for message in request if message["role"] == "user"]


async def test_a_session_has_its_own_history_and_generate_has_none():
    sam = agent(model=(model := Scripted()))
    for ask, text in [
        (sam.session("a").send, "1"),
        (sam.session("b").send, "2"),
        (sam.generate, "3"),
        (sam.session("a").send, "4"),
    ]:
        await ask(text)
    await sam.session("a", user_id="someone else").send("5")
    assert list(map(said, model.requests)) == [["1"], ["2"], ["3"], ["1", "4"], ["5"]]
    assert (sam.usage().calls, sam.usage().total_tokens, sam.session("b").usage().total_tokens) == (5, 550, 110)
    assert (sam.usage("a").calls, sam.session("a", user_id="someone else").usage().calls) == (3, 1)


async def test_messages_sent_at_once_are_answered_in_order_each_with_its_own_usage():
    session = agent(model=(model := Scripted("one", "two", "three"))).session("a")
    answers = await asyncio.gather(*map(session.send, "123"))
    assert [(each.text, each.usage.total_tokens) for each in answers] == [("one", 110), ("two", 110), ("three", 110)]
    assert said(model.requests[-1]) == ["1", "2", "3"]


async def test_two_sessions_do_not_wait_for_each_other():
    both = asyncio.Barrier(2)

    async def meet():
        await both.wait()
        return "met"

    sam = agent(model=Scripted(meet, meet))
    assert [each.text for each in await asyncio.gather(sam.generate("1"), sam.generate("2"))] == ["met", "met"]


async def test_a_history_can_be_read_cleared_and_put_back(shop):
    model = Scripted(call("browse"), "Read it.", "Afresh.", call("note", text="x"))
    session = agent(model=model, tools=shop.tools, security="permissive").session("a")
    await session.send("Read.")
    saved = session.messages()
    assert [each["role"] for each in saved] == ["user", "assistant", "tool", "assistant"]
    session.clear()
    assert not (await session.send("Again.")).untrusted and said(model.requests[-1]) == ["Again."]
    session.reseed(saved)
    await session.send("Write.")
    assert said(model.requests[-1]) == ["Read.", "Write."] and not shop.ran


@pytest.mark.parametrize(("history", "kept"), [(False, ["3"]), ({"max_tokens": 40}, ["2", "3"])])
async def test_history_can_be_limited(history, kept):
    session = agent(model=(model := Scripted()), history=history).session("a")
    for text in "123":
        await session.send(text)
    assert said(model.requests[-1]) == kept


async def test_soul_and_personality_shape_the_prompt(tmp_path):
    (tmp_path / "SOUL.md").write_text("You love rye.")
    options = {"instructions": "Bake.", "name": "Sam", "soul": "SOUL.md", "personality": {"extraversion": 0.9}}
    await agent(model=(model := Scripted()), **options).generate("Hi.")
    await agent(model=model, **options | {"personality": {"extraversion": 0.1}}).generate("Hi.")
    assert all(words in model.seen(0) for words in ("You love rye.", "Bake.", "Sam")) and model.seen(0) != model.seen(1)
    with pytest.raises(ConfigError, match=r"personality\.extraversion"):
        agent(model=model, personality={"extraversion": 2})


async def test_a_memory_provider_is_asked_once_a_turn_and_never_told_what_is_untrusted(shop):
    class Notebook:
        def __init__(self):
            self.asked, self.heard = [], []

        async def get_context(self, text, *, token_budget):
            self.asked.append(text)
            return {"context_text": "Ana likes rye."} if len(self.asked) == 1 else 1 / 0

        def observe(self, role, text):
            self.heard.append((role, text))

    model = Scripted(call("lookup", order=1), "Rye.", call("browse"), "The page says so.")
    sam = agent(model=model, tools=shop.tools, memory_provider=(notebook := Notebook()))
    await sam.generate("Which?")
    await sam.generate("Why?")
    assert "Ana likes rye." in model.seen(1) and notebook.asked == ["Which?", "Why?"]
    assert notebook.heard == [("user", "Which?"), ("assistant", "Rye."), ("user", "Why?")]


async def test_only_sessions_of_one_user_share_recall(tmp_path):
    model = Scripted(call("remember", text="The spare key is under the heron"))
    mind = gmi(model=model, memory=True, cognition="full")
    await mind.session("one", user_id="ana").send("Keep this.")
    for session, recalls in [(("two", "ben"), False), (("ana", None), False), (("three", "ana"), True)]:
        await mind.session(session[0], user_id=session[1]).send("Where is the spare key?")
        assert ("heron" in model.seen()) == recalls
    assert not list(tmp_path.iterdir())


async def test_a_gmi_learns_only_from_a_known_user_and_a_plain_agent_has_no_mind():
    mind = gmi(model=(model := Scripted()), learning=True)
    assert mind.learning.manifest().mode == "on"
    for user, refused in [(None, True), ("guest", True), ("ana", False)]:
        model.steps = [call("adapt_personality", trait="openness", delta=0.01)]
        await mind.session(user_id=user).send("Be bolder.")
        assert ("no_learner" in model.results[0]) == refused
    with pytest.raises(ConfigError, match=r"`cognition`.*Use gmi\(\)"):
        agent(model=model, cognition="full")


async def test_cancelling_a_call_cancels_its_tool_and_leaves_the_session_usable():
    running, cancelled = asyncio.Event(), []

    @tool(read_only=True)
    async def wait() -> None:
        running.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(True)

    before = asyncio.all_tasks()
    session = agent(model=Scripted(call("wait"), "Still here."), tools=[wait]).session("a")
    turn = asyncio.create_task(session.send("Wait."))
    await running.wait()
    turn.cancel()
    await asyncio.wait([turn])
    assert turn.cancelled() and cancelled and asyncio.all_tasks() == before
    assert (await session.send("Hello?")).text == "Still here."


async def test_a_tools_file_comes_with_the_answer():
    @tool(read_only=True)
    def export() -> File:
        return File("orders.csv", b"17")

    session = agent(model=Scripted(call("export")), tools=[export]).session("a")
    assert [file.data for file in (await session.send("Export.")).files] == [b"17"]
    assert not (await session.send("Thanks.")).files


async def test_one_off_calls_leave_nothing_in_memory_and_a_closed_agent_says_so():
    async with agent(model=Scripted()) as sam:
        for _ in range(3):
            await sam.generate("Hi.")
        assert sam.backend.store.read_now(lambda tx: (tx.count(TurnRow), tx.count(AuditText))) == (0, 1)
    with pytest.raises(ActionError, match="closed"):
        await sam.generate("Hi.")


def test_an_agent_outlasts_an_event_loop():
    session = gmi(model=(model := Scripted()), memory=True).session("a")
    for text in "12":
        asyncio.run(session.send(text))
    assert said(model.requests[-1]) == ["1", "2"]


def test_an_export_is_a_seed_without_keys(shop):
    model = {"name": "openai/x", "api_key": "sk-very-secret"}
    keys = agent(instructions="Help.", model=model, tools=shop.tools, personality={"openness": 0.9}).export()
    assert "sk-very-secret" not in str(keys) and keys["personality"] == {"openness": 0.9}
    Gateway({}, {"sam": keys}, tools=shop.tools)
