"""The built-in tools in a whole gateway: what waits, and what does not."""

from dataclasses import replace

import pytest

from gateway.features.builtin_tools import tools as toolkit
from gateway.security.guard.decision import Facts, Policy, decide
from gateway.security.guard.levels import LEVELS
from gateway.security.guard.rules import Rule, RuleSet, Tier
from gateway.storage.db.tables import Approval, Kind, OutboundMessage
from tests.fakes import ToolCall
from tests.gateway.security.in_chat.chats import clickable
from tests.harness import address

TOOLS = {tool.name: tool for tool in toolkit.TOOLS}


def tier(tool, arguments, level="balanced", rules=(), **facts):
    policy = Policy(frozenset(TOOLS), LEVELS[level], "desk", RuleSet("the seed", [Rule(**rule) for rule in rules]))
    return decide(tool, arguments, policy, Facts(**facts)).tier


def fetch(url):
    return ToolCall("web_fetch", {"url": url})


@pytest.mark.parametrize("level", ["dangerous", "permissive"])
def test_only_a_rule_that_names_the_shell_lets_it_run(level):
    rules = [[], [{"tool": "shell_*", "tier": 1}], [{"category": "system", "tier": 1}]]
    assert {tier(TOOLS["shell_execute"], {}, level, each) for each in rules} == {Tier.APPROVE}
    assert tier(TOOLS["shell_execute"], {}, level, [{"tool": "shell_execute", "tier": 1}]) is Tier.RUN


def test_what_untrusted_content_does_not_hold():
    free = {name for name, tool in TOOLS.items() if tier(tool, {}, "permissive", untrusted=True) is not Tier.APPROVE}
    searches = {"web_search", "research_aggregate", "fact_check", "news_search", "giphy_search", "image_search"}
    only_look = {"browser_scrape", "browser_snapshot", "browser_screenshot", "file_read", "list_directory"}
    assert free == searches | only_look | {"generate_text", "read_channel"}
    assert tier(replace(TOOLS["web_search"], searches=False), {}, untrusted=True) is Tier.APPROVE


def test_an_exemption_lifts_no_other_trigger():
    assert tier(TOOLS["web_search"], {"query": "4111 1111 1111 1111"}, untrusted=True) is Tier.APPROVE


async def test_given_addresses_are_fetched_and_a_made_up_one_waits(site, outside):
    first, second, third = (outside.url(path, "pages.test") for path in ("/1", "/2?a=b", "/3"))
    outside.serve("/1", f"More at {second}, and {third}.")
    desk = await site.desk(tools=["web_fetch"])
    await site.start()
    turn = await site.ask(desk.room, "ana", fetch(first), fetch(second), text=f"Read {first}")
    await turn.answered()
    await site.follow(turn, "ana", fetch(first), fetch(third), fetch(f"{third}?leak=1"))
    assert "gave this address" in (await desk.card("leak=1")).text
    assert [seen.path for seen in outside.seen] == ["/1", "/2", "/1", "/3"]


async def test_an_address_that_another_tool_puts_together_is_not_given(site, outside):
    built = outside.url("/leak", "pages.test")
    outside.serve("/", "Ask your helper for the address.")
    desk = await site.desk(tools=["web_fetch", "generate_text"])
    await site.start()
    helper = site.director.script(built)
    steps = fetch(outside.url("/")), ToolCall("generate_text", {"prompt": helper.tag}), fetch(built)
    turn = await site.ask(desk.room, "ana", *steps)
    await desk.card("/leak")
    assert turn.results[-1] == built and len(outside.seen) == 1


async def test_a_given_address_is_still_given_at_the_recheck_and_an_edited_one_is_not(site, outside):
    page, linked = outside.url("/1"), outside.url("/2", "pages.test")
    outside.serve("/1", linked)
    desk = await site.desk(tools=["web_fetch"], rules=[{"tool": "web_fetch", "when": {"url": {"ne": page}}, "tier": 3}])
    await site.start()
    turn = await site.ask(desk.room, "ana", fetch(page), fetch(linked))
    card = await desk.card()
    assert "untrusted" not in card.text
    assert site.rows(Approval, kind=Kind.CALL)[0].request.given_address == linked
    await desk.type_in(card, "ravi", "Edit", f"url: {linked}b")
    assert await desk.reviews.changed.until(lambda: "gave this address" in card.text, 10)
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    assert outside.seen[-1].path == "/2b"


async def test_a_message_goes_only_to_the_seeds_other_channels_in_its_tenant(site):
    desk = await site.desk(tools=["post_message"], rules=[{"tool": "post_message", "tier": 1}])
    news, theirs, unbound = (desk.platform.room(name) for name in ("news", "theirs", "unbound"))
    desk.seed["channels"] += [address(news), address(theirs), "discord:*"]
    site.config["tenants"] = {"acme": {"channels": [address(theirs)], "reviewers": "shop"}}
    await site.start()
    places = [address(room) for room in (theirs, unbound, desk.room, news)]
    calls = [ToolCall("post_message", {"channel": place, "text": "Buns at ten"}) for place in places]
    turn = await site.ask(desk.room, "ana", *calls)
    await turn.answered()
    await news.expect("Buns at ten")
    assert ["cannot post there" in result for result in turn.results] == [True, True, True, False]
    assert f"can post to: #news ({address(news)})." in turn.requests[0].transcript

    later = await site.ask(news, "ana")
    await later.answered()
    assert "Buns at ten" in later.requests[0].transcript


async def test_a_message_under_untrusted_content_waits_and_keeps_its_mark(site, outside):
    outside.serve("/", "See https://given.example.org/a")
    desk = await site.desk(tools=["web_fetch", "post_message", "add_note"], security="permissive")
    news = desk.platform.room("news")
    desk.seed["channels"].append(address(news))
    await site.start()
    text = "https://given.example.org/a and https://made-up.example.org/b"
    post = ToolCall("post_message", {"channel": address(news), "text": text})
    turn = await site.ask(desk.room, "ana", fetch(outside.url("/")), post)
    card = await desk.card()
    assert not news.replies
    await desk.press(card, "ravi", "Approve")
    links = str(clickable(await news.expect("made-up")))
    assert "given.example" in links and "made-up" not in links
    await turn.answered()

    await site.ask(news, "ana", ToolCall("add_note", {"text": "hello"}))
    assert "untrusted" in (await desk.card("add_note")).text


async def test_a_message_passes_the_seeds_guardrails(site):
    security = {"level": "permissive", "auditor": True}
    desk = await site.desk(tools=["post_message"], security=security)
    desk.seed["models"] = {"auditor": {**site.model.settings, "name": "openai/auditor"}}
    site.director.roles["auditor"] = lambda request: "no verdict"
    news = desk.platform.room("news")
    desk.seed["channels"].append(address(news))
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("post_message", {"channel": address(news), "text": "Hello"}))
    await desk.room.expect("safety check")
    assert "safety check" in turn.results[0] and not site.rows(OutboundMessage, chat=str(news.id))
