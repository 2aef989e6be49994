"""Searching the turns and the chain, names and times, and wrong addresses."""

import re

import pytest
from playwright.async_api import expect

from gateway.app.console.reports import audit_search, turn_search
from gateway.app.console.reports.terms import Terms, has_all
from gateway.storage.db.tables import Approval, CallRow, TurnRow
from tests.fakes import Reply
from tests.gateway.app.console.browser import DESKTOP, PHONE, too_wide
from tests.gateway.app.console.busy import decide, text_of
from tests.gateway.app.console.support import REFUND, shop
from tests.gateway.storage.db.conftest import deployed, url  # noqa: F401
from tests.harness import address, person

LONG = "Wolfeschlegelsteinhausenbergerdorff" * 2


@pytest.fixture
async def visited(console):
    """Three turns: Émile's was answered, Ana's failed, and the operator's ran a refund. Gives that one's request."""
    site = console.site
    discord = await site.connect("discord")
    site.seed("help", channels=[address(discord.room("help"))])
    site.config |= {"people": {"Ana": person(discord, "ana")}, "timezone": "Asia/Tokyo"}
    await console.start()
    for name, answer, text in (("Émile", "Ça roule.", "Où est la Straße, ΟΔΟΣ?"), ("ana", " ", "Where is my parcel?")):
        await site.ask(discord.room("help"), name, answer, text=text)
        await site.until(lambda text=text: any(text in row.turn.request for row in site.rows(TurnRow, status="ended")))
        await site.advance(1)
    await console.ask(REFUND, "It is on its way.", text="Refund my parcel")
    await decide(console, "approve")
    return site.rows(Approval)[0].id


def turns(console, **terms):
    """The first word of each turn that is found, page by page."""
    runtime = console.site.runtime
    found = runtime.store.read_now(turn_search.find, runtime.project, turn_search.Search(**terms))
    page = [each.row.turn.request.split()[0] for each in found.turns]
    return [page, *(turns(console, **terms | found.before.model_dump()) if found.before else ())]


def actions(console, with_text=True, **terms):
    runtime = console.site.runtime
    found = runtime.store.read_now(audit_search.find, runtime.project, audit_search.Search(**terms), with_text)
    return [entry["action"] for entry in reversed(found.entries)]


@pytest.mark.usefixtures("deployed")
async def test_turns_and_entries_are_found_by_words_names_ids_and_filters(console, visited, monkeypatch):
    for terms, found in (
        ({}, ["Refund", "Where", "Où"]),
        ({"q": "PARCEL"}, ["Refund", "Where"]),
        ({"q": "parcel ana"}, ["Where"]),
        ({"q": 'strasse οδος "ÇA ROULE"'}, ["Où"]),
        ({"q": '"roule ça"'}, []),
        ({"q": "requester"}, []),  # a key of the stored turn
        ({"q": visited[:6]}, ["Refund"]),
        ({"person": "ÉMILE"}, ["Où"]),
        ({"person": "aNA", "seed": "help"}, ["Where"]),
        ({"seed": "hel"}, []),
        ({"state": "failed"}, ["Where"]),
        ({"state": "answered"}, ["Refund", "Où"]),
        ({"state": "waiting"}, []),
        ({"until": "2001-01-01"}, []),
    ):
        assert turns(console, **terms) == [found], terms

    assert actions(console, q="ΟΔΟΣ émile") == actions(console, actor="éMILE") == ["message"]
    assert actions(console, q="ÇA roule") == ["answer"] and not actions(console, q="signature", action="answer")
    assert not actions(console, False, q="émile") and actions(console, False, q="ANA", action="message") == ["message"]
    whole = actions(console, q=visited)
    assert {"message", "verdict", "approval.opened", "vote", "call.started", "call.ended", "answer"} <= set(whole)
    for id in (visited.upper(), f"`{visited[:7]}…`", console.site.rows(CallRow)[0].id):
        assert actions(console, q=id) == whole
    assert actions(console, q=f"{visited} call.ended") == ["call.ended"]

    with monkeypatch.context() as long_turns:
        long_turns.setattr(turn_search, "_BATCH", 1)
        long_turns.setattr(turn_search, "CHARACTERS_AT_ONCE", 1)
        assert turns(console, q="parcel") == [["Refund"], ["Where"], []]
    monkeypatch.setattr(turn_search, "READ_AT_ONCE", 2)
    monkeypatch.setattr(turn_search, "FILTERED_AT_ONCE", 1)
    assert turns(console, q="straße") == [[], ["Où"]]
    assert turns(console, seed="help") == [[], ["Where"], ["Où"], []]


@pytest.mark.parametrize(("typed", "text"), [("irem IŞIK", "İrem Işık"), ("jose\u0301", "JOSÉ"), ("ａｂ", "AB")])
def test_every_spelling_of_a_word_matches(typed, text):
    assert has_all(Terms(q=typed).words, text)


async def test_a_reviewer_who_has_never_written_is_named_by_their_vote(console):
    site = console.site
    desk = await site.desk(tools=["refund"], rules=[{"tool": "refund", "tier": 3}], group={"approvers": []})
    desk.group["approvers"] = [person(desk.platform, "Zoë")]
    await console.start()
    asked = await site.ask(desk.room, "ana", REFUND)
    await desk.press(await desk.card(), "Zoë", "Approve")
    await asked.answered()
    assert f"Zoë ({person(desk.platform, 'Zoë')})" in text_of(await console.page("/audit?actor=ZOË&action=vote"))


@pytest.mark.slow
async def test_on_a_phone_a_request_leads_to_its_turn_and_a_turn_shows_who_asked_and_when(console, visited, browser):
    site = console.site
    page = await browser.phone(console.link, timezone_id="America/Lima")
    refund = site.rows(TurnRow, order="created_at")[-1]
    asked = site.runtime.project.local_time(refund.created_at)
    await expect(page.locator("#history time").last).to_contain_text(f"{asked:%I:%M}".removeprefix("0"))

    await page.goto(f"{console.url}/audit")
    await page.get_by_label("Text or id").fill("straße ÉMILE")
    await page.keyboard.press("Enter")
    await expect(page.locator(".rows li")).to_have_text([re.compile("message .* Émile", re.S)])
    await page.get_by_label("Text or id").fill(visited[:8])
    await page.get_by_role("button", name="Search").click()
    await expect(page.locator(".rows li", has_text="call.started")).to_contain_text("refund")
    await page.get_by_role("link", name="the turn").click()
    await expect(page.locator("main > header").get_by_text(f"{asked:%H:%M:%S}")).to_be_visible()
    await expect(page.locator("main > header").get_by_text("operator", exact=True)).to_be_visible()

    await page.goto(f"{console.url}/turns")
    await page.get_by_label("Text or id").fill("PARCEL my")
    await page.get_by_label("State").select_option("failed")
    await page.get_by_role("button", name="Search").click()
    await expect(page.locator(".rows li")).to_contain_text(["Ana to help"])
    await page.get_by_label("State").select_option("")
    await page.get_by_label("Text or id").fill("")
    await page.get_by_label("Person").fill("ÉMILE")
    await page.get_by_role("button", name="Search").click()
    await expect(page.locator(".rows li")).to_contain_text(["Émile (discord:user:"])


@pytest.mark.slow
async def test_a_wrong_address_gets_the_navigation_and_a_long_name_hides_no_column(console, browser):
    shop(console.site, name=LONG[:60], channels=[{"address": "web:shop", "allow": [LONG[:60]]}])
    console.site.config["people"] = {LONG[:60]: "web:user:operator"}
    await console.start()
    await console.ask(Reply("Hello.", usage=(1200, 30)))
    page = await browser.desktop()
    for path, where in (("/overview", "td"), ("/usage?by=person", "td"), ("/seeds/shop", "td"), ("/chat/shop", "h1")):
        await page.goto(console.link_to(path))
        for device in (DESKTOP, PHONE):
            await page.set_viewport_size(device["viewport"])
            await expect(page.locator(where, has_text=LONG[:60]).first).to_be_visible()
            assert await too_wide(page) == [], path
    assert (await page.locator("main > header").bounding_box())["height"] < 60

    browser.expect_error("status of 40[04]")
    for path, status, words in (
        ("/no/such/page", 404, "There is no page at this address."),
        ("/chat/nobody", 404, "There is no such seed."),
        ("/turns/gone", 404, "This is not on record."),
        ("/audit?until=yesterday", 400, "until"),
    ):
        assert (await page.goto(console.url + path)).status == status
        await expect(page.locator(".report")).to_contain_text(words)
        await expect(page.get_by_role("navigation").get_by_role("link", name="Turns")).to_be_visible()
    await page.get_by_role("link", name="without its options").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Audit chain")


@pytest.mark.slow
async def test_after_a_change_of_timezone_every_page_has_one_figure(console, browser):
    site = console.site
    site.config |= {"timezone": "Pacific/Kiritimati", "budget": {"tokens_per_day": 900}}
    await console.start()
    await console.ask(Reply("Hello.", usage=(900, 0)))
    site.config["timezone"] = "Pacific/Honolulu"  # the same time of day, one day earlier
    await site.reload()
    page = await browser.desktop(console.link_to("/usage"))
    await expect(page.locator(".gauges")).to_contain_text("900 of 900 tokens")
    await expect(page.get_by_role("img", name="Tokens a day").locator("title").last).to_contain_text(": 900")
    await page.goto(f"{console.url}/overview")
    await expect(page.locator("tr", has=page.get_by_role("link", name="Sam"))).to_contain_text("900")
    assert site.cli("usage", "--since", "today")[0]["total_tokens"] == 900
    assert 'kind="budget"' in await console.page("/metrics")
