import json

import pytest

from channels.events import Place
from gateway.agent.personality.pad import baseline
from gateway.app.console.chat_client import ChatClient
from gateway.features.cognition import mood
from gateway.features.proactive.posting import observer
from gateway.features.proactive.posting.publisher import is_valid
from gateway.features.proactive.posting.tables import Observation
from gateway.storage.db.tables import Approval
from gateway.storage.queue import pauses
from tests.fakes import ToolCall
from tests.gateway.features.proactive.posting.newsroom import STORIES
from tests.harness import PLATFORMS, address, person


def second_seed(news, **posting):
    room = news.desk.platform.room("column")
    news.site.seed("critic", personality={"extraversion": 1}, posting=news.settings(room, **posting))
    return room


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_tip_is_untrusted_and_so_reviewed(news, platform):
    await news.open(platform, approve="auto")
    await news.start()
    await news.tip("a second ferry")
    assert "a second ferry" in news.site.model.requests[0].transcript
    assert STORIES[0] not in news.posts
    await news.approve(STORIES[0])
    await news.desk.room.expect(STORIES[0])


async def test_a_tip_from_the_console_moves_the_mood(news, site):
    await news.open()
    await news.start()
    await ChatClient(site.runtime, Place("shop")).say("1", "/tip What a wonderful ferry")
    await news.desk.room.expect(STORIES[0])
    seed = site.runtime.project.seeds["shop"]
    assert site.runtime.store.read_now(mood.current, seed).valence > baseline(seed.settings.character.traits).valence


async def test_tips_are_limited_for_each_person_on_all_platforms(news, site):
    await news.open()
    telegram = await site.connect("telegram")
    dm = telegram.dm(telegram.user("ana"))
    news.desk.seed["channels"].append("telegram:dm")
    site.config |= {"posting": {"tips_per_hour": 1}}
    site.config["people"] = {"ana": [person(news.desk.platform, "ana"), person(telegram, "ana")]}
    await news.start()
    await news.tip("one")
    await news.tip("two", chat=dm)
    await dm.expect("limit of tips")
    await news.tip("from a stranger", by="mallory", chat=telegram.dm(telegram.user("mallory")))
    await news.tip("three", by="lee")
    assert len(news.outcomes()) == 2

    await news.wait(3601)
    for text, answer in (("", "Write your lead"), ("x" * 2001, "too long"), ("four", "Thank you")):
        await news.tip(text, chat=dm)
        await dm.expect(answer)
    assert len(news.outcomes()) == 3


async def test_a_seed_that_only_posts_takes_tips_where_it_posts(news):
    await news.open(tips=False, every="1d")
    column = second_seed(news)
    await news.start()
    await news.tip("not for the shop")
    await news.tip("for the critic", chat=column)
    assert (news.outcomes(), news.outcomes("critic")) == ([], ["posted"])


async def test_ticks_post_without_review_once_the_seed_has_rested(news):
    await news.open(every="1m", approve="auto")
    del news.desk.seed["personality"]
    await news.start()
    await news.wait()
    await news.wait()
    assert news.outcomes() == ["posted", "too weak"]
    await news.wait(3600)
    assert news.posts == list(STORIES[:2])


async def test_the_hourly_limit_holds_when_drafts_are_approved(news, site):
    await news.open(feeds=news.feed(), max_per_hour=1, approve=True)
    await news.start()
    await news.publish("a", "b", "c", "d")
    assert news.outcomes() == ["drafting"] * 3 + ["over the limit"]
    await news.approve(STORIES[0])
    late = await news.approve(STORIES[1])
    await late.until(lambda card: "limit of posts" in card.text)
    await site.advance(3601)
    await news.approve(STORIES[2])
    assert news.posts == [STORIES[0], STORIES[2]]


async def test_the_gateways_limit_covers_all_seeds(news, site):
    await news.open()
    column = second_seed(news, approve=True)
    site.config["posting"] = {"max_per_hour": 1}
    await news.start()
    await news.tip("waits", chat=column)
    await news.tip("goes")
    await news.approve(STORIES[0])
    await news.tip("too late", chat=column)
    assert (news.outcomes(), news.outcomes("critic")) == (["posted"], ["discarded", "over the limit"])


async def test_a_near_duplicate_is_dropped_for_a_day_even_if_approved(news, site):
    await news.open(approve=True)
    news.drafts[:] = [STORIES[0], STORIES[0].upper(), STORIES[0], STORIES[0]]
    await news.start()
    await news.tip("one")
    await news.tip("two")
    await news.approve(STORIES[0])
    await news.approve(STORIES[0].upper())
    await news.tip("three")
    assert news.outcomes() == ["discarded", "discarded", "posted"]
    assert len(site.rows(Approval)) == 2
    await news.wait(24 * 3600)
    await news.tip("four")
    assert "drafting" in news.outcomes()


async def test_quarantine_outlasts_a_restart_and_then_ends(news, site):
    await news.open(quarantine="2h")
    await news.start()
    await news.wait(3600)
    await site.restart()
    await news.tip("one")
    await news.desk.card("is new here")
    await news.wait(3601)
    await news.tip("two")
    assert news.posts == [STORIES[1]]


async def test_a_draft_is_not_posted_where_the_seed_no_longer_posts(news, site):
    await news.open(approve=True)
    await news.start()
    await news.tip("one")
    news.posting["to"] = address(news.desk.platform.room("elsewhere"))
    await site.reload()
    await news.approve(STORIES[0])
    assert (news.posts, news.outcomes()) == ([], ["discarded"])


async def test_five_failures_rest_the_seed(news):
    await news.open()
    news.drafts[:] = [" "] * 5 + [STORIES[0]]
    await news.start()
    for number in range(6):
        await news.tip(f"tip {number}")
    assert news.outcomes() == ["failed"] * 5 + ["resting"]
    await news.wait(601)
    await news.tip("again")
    assert news.posts == [STORIES[0]]


async def test_a_paused_seed_piles_up_no_drafts(news, site):
    await news.open(every="1h")
    await news.start()
    await site.runtime.store.write(pauses.pause, "shop", "operator")
    await news.wait(3601)
    await site.runtime.store.write(pauses.resume, "shop", "operator", ())
    await news.wait(3601)
    assert news.outcomes() == ["paused", "posted"]
    assert len(site.model.requests) == 1


async def test_the_writer_has_three_rounds_of_tools(news, site):
    await news.open()
    news.desk.seed["tools"] = ["lookup_order"]
    news.drafts[:] = [ToolCall("lookup_order", {"order": 1})] * 9
    await news.start()
    await news.tip("one")
    assert (len(site.model.requests), news.posts) == (4, [])


async def test_seeds_answer_each_other_to_a_bounded_depth(news, site):
    await news.open(answers="critic")
    column = second_seed(news, answers="shop")
    await news.start()
    await news.tip("one")
    await news.desk.room.expect(STORIES[2])
    await site.settle()
    assert (news.posts, [post.text for post in column.replies]) == ([STORIES[0], STORIES[2]], [STORIES[1]])
    assert STORIES[0] in site.model.requests[1].transcript
    assert len(site.rows(Observation)) == 3


@pytest.mark.parametrize(
    ("said", "outcome"), [('{"yes": true}', "posted"), ('{"yes": false}', "quiet"), ("Eh", "quiet")]
)
async def test_an_answer_by_chance_needs_the_routers_yes(news, site, monkeypatch, said, outcome):
    monkeypatch.setattr(observer, "random_draw", lambda seed, event: 0)
    await news.open()
    second_seed(news, answers="shop")
    site.seeds["critic"]["personality"] = {"extraversion": 0, "emotionality": 0}
    news.drafts.insert(1, said)
    await news.start()
    await news.tip("one")
    assert news.outcomes("critic") == [outcome]


async def test_the_manifest_covers_the_text_that_was_posted(news, site, tmp_path):
    await news.open(approve=True)
    await news.start()
    await news.tip("a private remark")
    card = await news.desk.card()
    await news.desk.type_in(card, "rosa", "Edit", "Two ferries, at last.")
    await card.until(lambda message: "at last" in message.text)
    await news.desk.press(card, "ravi", "Approve")
    await news.desk.room.expect("at last")

    (listed,) = site.cli("posts", "list")
    post = site.cli("posts", "show", listed["id"])
    manifest, text, secret = post["manifest"], post["content"], site.runtime.keys.output_secret
    assert (text, manifest["humanIntervention"], manifest["stimulus"]["type"]) == ("Two ferries, at last.", True, "tip")
    assert site.cli("posts", "verify", listed["id"]) == {"valid": True}
    assert not is_valid(manifest, text, "another secret")
    for name in manifest:
        assert not is_valid(manifest | {name: "changed"}, text, secret)
    (file := tmp_path / "post.json").write_text(json.dumps(post), "utf-16")
    assert site.cli("posts", "verify", str(file)) == {"valid": True}
    file.write_text(json.dumps(post | {"content": STORIES[0]}))
    assert site.cli("posts", "verify", str(file)) == {"valid": False}
