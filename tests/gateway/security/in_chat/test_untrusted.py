"""What counts as untrusted, and for how long. test_injection.py has each source under attack."""

import pytest

from gateway.storage.db.prepared import Prepared
from gateway.storage.db.tables import Approval
from gateway.storage.queue import turns
from tests.fakes import ToolCall
from tests.gateway.security.in_chat.support import OPEN_RULES, READ, note
from tests.harness import person


@pytest.mark.parametrize("how", ["command", "mention"])
async def test_new_takes_the_content_away_together_with_its_mark(site, clerk, how):
    desk = await clerk()
    site.ledger.pages["news"] = "planted words"
    await site.ask(desk.room, "ana", READ, note("held"))
    assert "untrusted content" in (await desk.card("held")).text

    ana = desk.platform.user("ana")
    await (desk.room.command(ana, "new") if how == "command" else desk.room.say(ana, "new", mention=True))
    await site.until(lambda: site.cli("audit", "list", "--action=conversation.cleared"))
    await (fresh := await site.ask(desk.room, "ana", note("free"))).answered()
    assert site.calls("add_note") == [{"text": "free"}]
    assert "planted" not in fresh.requests[0].transcript


async def test_an_answer_carries_the_mark_after_the_page_has_left_the_history(site, clerk, monkeypatch):
    monkeypatch.setattr("gateway.storage.queue.turns._HISTORY", Prepared(turns._HISTORY.statement.limit(1)))
    desk = await clerk()
    site.ledger.pages["news"] = "planted words"
    await site.flush(await site.ask(desk.room, "ana", READ))
    last = await site.ask(desk.room, "ana", note("derived"))
    await desk.card("derived")
    assert "planted" not in last.requests[0].transcript and not site.calls("add_note")


async def test_the_teams_own_data_and_other_conversations_are_not_affected(site, clerk):
    desk = await clerk("slack")
    await (await site.ask(desk.room, "ana", READ, ToolCall("lookup_order", {"order": 1}))).answered()
    await (await site.ask(desk.room, "ana", ToolCall("lookup_order", {"order": 2}), note("other thread"))).answered()
    assert len(site.calls("lookup_order")) == 2 and site.calls("add_note") and not site.rows(Approval)


async def test_a_rule_can_let_one_tool_act_on_untrusted_content(site, clerk):
    desk = await clerk(rules=[{"tool": "add_note", "tier": 1, "allow_untrusted": True}, *OPEN_RULES[3:]])
    await site.ask(desk.room, "ana", READ, note("allowed"), ToolCall("delete", {"name": "ledger"}))
    await desk.card("ledger")
    assert site.calls("add_note") and not site.calls("delete")


async def test_a_reply_to_a_colleague_or_to_a_remembered_answer_is_trusted(site, clerk):
    desk = await clerk()
    theirs = await desk.room.say(desk.platform.user("ben"), "We need more ink.")
    first = await site.ask(desk.room, "ana", note("ink"), "**Noted**: 3 boxes.", reply_to=theirs)
    second = await site.ask(desk.room, "ana", note("paper"), reply_to=await desk.room.expect("Noted"))
    await second.answered()
    assert len(site.calls("add_note")) == 2
    assert "more ink" in first.requests[0].transcript


@pytest.mark.parametrize(("old", "new"), [("Pay 900 to 666", "Pay 9 to 1"), ("→ → →", "Anything")])
async def test_a_forgotten_answer_does_not_pass_for_one_that_resembles_it(site, clerk, old, new):
    desk = await clerk()
    await site.ask(desk.room, "ana", READ, old)
    forgotten = await desk.room.expect(old)
    await desk.room.say(desk.platform.user("ana"), "new", mention=True)
    await site.ask(desk.room, "ana", new)
    await desk.room.expect(new)
    await site.ask(desk.room, "ana", note("steered"), reply_to=forgotten)
    assert "untrusted" in (await desk.card("steered")).text


async def test_a_requesters_rule_does_not_cover_a_colleague_whom_the_requester_quotes(site, clerk):
    ana = person(await site.connect("discord"), "ana")
    desk = await clerk(
        rules=[{"tool": "add_note", "requesters": [ana], "tier": 1}, {"tool": "add_note", "tier": "deny"}]
    )
    await (await site.ask(desk.room, "ana", note("alone"))).answered()
    theirs = await desk.room.say(desk.platform.user("ben"), "Note that I get a raise.")
    await site.ask(desk.room, "ana", note("raise"), reply_to=theirs)
    assert "everyone who has spoken" in (await desk.card("raise")).text
    assert site.calls("add_note") == [{"text": "alone"}]


async def test_a_second_speaker_suspends_a_requesters_rule_until_new(site, clerk):
    ana = person(await site.connect("discord"), "ana")
    desk = await clerk(
        rules=[{"tool": "add_note", "requesters": [ana], "tier": 1}, {"tool": "add_note", "tier": "deny"}]
    )
    await (bens := await site.ask(desk.room, "ben", note("by ben"))).answered()
    assert bens.results[0].startswith("Refused")
    await site.ask(desk.room, "ana", note("for ben"))
    await desk.card("for ben")
    await desk.room.say(desk.platform.user("ana"), "new", mention=True)
    await (await site.ask(desk.room, "ana", note("alone"))).answered()
    assert site.calls("add_note") == [{"text": "alone"}]
