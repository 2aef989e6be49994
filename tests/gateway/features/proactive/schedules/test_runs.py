"""What a run sees, what it may do, and what people can make of its post."""

import pytest

from gateway.pipeline.turns.proactive import says_no_post
from gateway.security.guardrails.signed_output import verify_output
from gateway.storage.db.tables import AuditEntry, AuditText, OutboundMessage
from tests.fakes import ToolCall
from tests.gateway.features.proactive.schedules.support import add_job, posts, start
from tests.harness import PLATFORMS, address, person

READ, NOTE = ToolCall("read_page", {"name": "news"}), ToolCall("add_note", {"text": "noted"})
TOOLS = {"tools": ["read_page", "add_note", "export"], "rules": [{"tool": "add_note", "tier": 1}]}


@pytest.mark.parametrize("text", ["NO_POST", " `no_post`.\n", r"**NO\_POST**", "Nothing new.\n\nNO_POST"])
def test_no_post_is_known_in_its_disguises(text):
    assert says_no_post(text) and not says_no_post("We answer NO_POST when there is no post.")


async def test_a_run_starts_empty_and_its_post_is_signed_and_audited(site):
    desk = await site.desk()
    job = add_job(desk, site)
    await start(site)
    await (await site.ask(desk.room, "ana", text="chatter")).answered()
    await job.run("First")
    await job.run("NO_POST")
    assert [message["role"] for message in job.script.requests[-1].messages] == ["system", "user"]
    assert posts(desk.room)[1:] == ["First"]
    (entry,) = site.rows(AuditEntry, action="post")
    assert entry.actor == "schedule:daily"
    assert verify_output(site.rows(AuditText, seq=entry.seq)[0].text, site.runtime.keys.output_secret)


async def test_a_tenants_rules_and_reviewers_bind_a_run_that_posts_there(site):
    desk, theirs = await site.desk(**TOOLS), await site.desk(name="acme")
    rules = [{"tool": "add_note", "requesters": "schedule:daily", "tier": 3}]
    site.config["tenants"] = {"acme": {"channels": address(theirs.room), "rules": rules, "reviewers": "acme"}}
    job = add_job(desk, site, to=[address(desk.room), address(theirs.room)], approve=True)
    await start(site)
    await job.run(ToolCall("export", {}), NOTE, "Noted")
    for text in ("the schedule daily", "Noted"):
        card = await theirs.card(text)
        assert not (desk.room.replies or theirs.room.replies)
        await theirs.press(card, "ravi", "Approve")
    await theirs.room.expect("Noted")
    await site.settle()
    assert posts(desk.room) == ["Noted"] and not desk.reviews.replies


async def test_a_post_goes_to_its_topic_whoever_spoke_last(site):
    desk = await site.desk("telegram")
    desk.seed["channels"].append({"address": "telegram:dm", "allow": "everyone"})
    ana = desk.platform.user("ana")
    news, chatter = [await desk.room.open_thread(ana, title) for title in ("news", "chatter")]
    job = add_job(desk, site, to=address(desk.room, news))
    await start(site)
    await (await site.ask(desk.room, ana, thread=chatter)).answered()
    await (await site.ask(dm := desk.platform.dm(ana), ana)).answered()
    await job.run("The news")
    assert [message.thread for message in desk.room.replies if "The news" in message.text] == [news]
    assert len(dm.replies) == 1


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_whoever_answers_a_post_talks_to_a_seed_that_knows_it_and_its_mark(site, platform):
    desk = await site.desk(platform, **TOOLS)
    job = add_job(desk, site)
    await start(site)
    await job.run(READ, "1. Apples\n2. Quinces\n3. Pears")
    (post,) = desk.room.replies
    how = {"thread": post.id} if platform == "slack" else {"reply_to": post}
    turn = await site.ask(desk.room, "ana", NOTE, text="More on the second one", mention=False, **how)
    assert "untrusted" in (await desk.card()).text
    assert "Quinces" in turn.requests[0].transcript and "An ordinary page" not in turn.requests[0].transcript


async def test_a_post_in_a_direct_chat_is_known_there_after_a_restart(site):
    desk = await site.desk("slack")
    desk.seed["channels"].append("slack:dm")
    dm = desk.platform.dm(desk.platform.user("ana"))
    job = add_job(desk, site, to=person(desk.platform, "ana"))
    await start(site)
    await job.run("Quinces")
    await site.restart()
    turn = await site.ask(dm, "ana")
    await turn.answered()
    assert "Quinces" in turn.requests[0].transcript


async def test_after_untrusted_content_only_links_that_were_given_can_be_clicked(site):
    desk = await site.desk(**TOOLS)
    site.ledger.pages["news"] = "See https://example.org/news"
    job = add_job(desk, site)
    await start(site)
    await job.run(READ, "https://example.org/news and https://example.org/made-up")
    assert [post.content.links for post in site.rows(OutboundMessage)] == [{"https://example.org/news"}]
