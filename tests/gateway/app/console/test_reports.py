import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.app.console.reports import lists, turn_search
from gateway.app.console.reports.usage import chart
from gateway.features.knowledge.indexing import keep_up
from gateway.features.proactive.schedules.tables import Schedule
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import AuditEntry, TurnRow
from tests.fakes.model import ToolCall
from tests.gateway.app.console.busy import PAGES, decide, make_busy, text_of
from tests.gateway.app.console.support import REFUND, shop
from tests.gateway.features.forge.smith import LOOK, compose
from tests.manual import put


async def every_page(console, path):
    """Follows the link to the next page until there is none."""
    pages = [await console.page(path)]
    while link := re.search(r'href="(\?[^"]*)" rel="next"', pages[-1]):
        pages.append(await console.page(path + unescape(link[1])))
    return [text_of(page) for page in pages]


async def test_a_trace_has_each_step_with_its_time_and_what_went_into_the_prompt(console):
    site = console.site
    site.config["model"]["price"] = {"input": 10, "output": 10}
    await console.start()
    await console.ask("Hello.", text="another turn")
    await site.advance(1)
    await console.ask(REFUND, "It is on its way.", text="Refund me")
    await site.advance(90)
    await decide(console, "approve")
    row = site.rows(TurnRow, order="created_at")[-1]
    trace = text_of(await console.page(f"/turns/{row.id}"))
    steps = "message .*Refund me.* verdict .*tier 3 .* approval.opened .* 1m30s .* vote .* call.ended .*"
    assert re.search(f"answered In all 1m30s .* Cost \\$0.0.* {steps}", trace)
    assert trace.count("chat tokens in") == 2 and "It is on its way." in trace and "another turn" not in trace
    added = {each.source: each for each in row.context}
    assert (added["history"].messages, added["tools"].tools) == (2, 3)
    assert added["instructions"].characters == len("Your name is Sam.\nYou are the seed shop.")
    assert "Context what each source added" in trace and "instructions 40" in trace
    usage = text_of(await console.page("/usage?by=person"))
    assert "Model calls 3" in usage and "operator $0.0" in usage and "half within 1m30s" in usage


async def test_a_seed_shows_its_settings_and_a_pause_holds_its_turns(console):
    rule = {"tool": "refund", "when": {"amount": {"gte": 50}}, "tier": 3}
    shop(console.site, rules=[rule], personality={"openness": 0.25}, budget={"tokens_per_day": 1000})
    console.site.config["rules"] = [{"tool": "export", "tier": "deny"}]
    await console.start()
    await console.post("/seeds/shop/pause")
    script = await console.ask()
    page = text_of(await console.page("/seeds/shop"))
    for shown in ("Paused by", "web:shop admins", "amount gte 50 Tier 3", "deny 1 of the gateway", "Openness 0.25"):
        assert shown in page
    assert "0 of 1,000 tokens" in page and "Refund part of an order." in page and "Valence +0." in page
    assert "Held by a pause 1" in text_of(await console.page("/overview")) and not script.requests
    await console.post("/seeds/shop/resume")
    assert script.done in await console.page("/chat/shop")


async def test_the_overview_names_a_failure_and_a_cost_of_unknown_price_is_not_zero(console):
    console.site.config["model"]["name"] = "openai/unlisted"
    await console.site.connect("discord")
    await console.start()
    await console.ask(" ")
    page = text_of(await console.page("/overview"))
    assert re.search(r"Sam active \S+ unknown .* healthy .* discord .* turn.failed .* why empty answer", page)
    assert "Cost unknown" in text_of(await console.page("/usage"))


async def test_the_overview_names_a_broken_feed(console):
    await console.start()
    why = "it answered <b>404</b>"
    await console.site.runtime.store.write(lambda tx: record(tx, "feed.failed", "sam", None, feed="news.test", why=why))
    page = await console.page("/overview")
    assert re.search("feed.failed .*news.test .*it answered", text_of(page)) and "<b>404" not in page


async def test_a_schedule_is_paused_and_run_and_its_draft_and_a_share_are_decided_in_the_inbox(console):
    await make_busy(console, "Good morning")
    site = console.site
    await console.post("/schedules/shop/daily/pause")
    assert site.rows(Schedule, name="daily")[0].paused
    assert await console.post("/schedules/shop/daily/run") == {}
    assert "has not ended" in (await console.post("/schedules/shop/daily/run"))["notice"]
    assert "no such schedule" in (await console.post("/schedules/shop/gone/run"))["notice"]
    inbox = text_of(await console.page("/inbox"))
    assert "Sam asks to post" in inbox and "May Sam share finder with all assistants?" in inbox
    await decide(console, "approve", "post")
    await decide(console, "approve", "share")
    await console.post("/schedules/shop/daily/resume")
    assert re.search("daily shop active .* posted", text_of(await console.page("/schedules")))
    assert "shared active" in text_of(await console.page("/forged"))
    run = site.rows(Schedule, name="daily")[0].turn
    assert "approval.approved" in await console.page(f"/turns/{run}")
    assert site.rows(AuditEntry, action="schedule.asked")[0].actor == "web:user:operator"


async def test_lists_are_paged_by_key_and_no_page_shows_a_secret(console, monkeypatch):
    monkeypatch.setattr(turn_search, "PER_PAGE", 1)
    monkeypatch.setattr(lists, "PER_PAGE", 1)
    turn = await make_busy(console, "known-only-later \u202e")
    await console.ask(compose("second", LOOK), ToolCall("remind", {"text": "Stretch", "when": "1h"}), text="later")
    console.site.runtime.secrets.add(["known-only-later"])
    for path, marks in (("/turns", ("[secret]", "later")), ("/forged", ("finder", "second"))):
        assert [mark in page for mark, page in zip(marks[::-1], await every_page(console, path), strict=True)] == [1, 1]
    assert sorted("Stretch" in page for page in await every_page(console, "/schedules")) == [False, True]
    for path in (*PAGES, f"/turns/{turn}"):
        page = await console.page(path)
        assert "known-only" not in page and "\u202e" not in page


async def test_a_bad_address_is_refused_and_nothing_is_changed_by_get_or_from_elsewhere(console):
    await console.start()
    bad = ("audit?before=x", f"audit?before={2**63}", "audit?until=0001-01-01", f"audit?q={'x' * 201}", "usage?days=0")
    answers = {400: (*bad, "usage?by=x", "turns?at=nan"), 404: ("turns/%00", "seeds/x"), 405: ("seeds/shop/pause",)}
    for status, paths in answers.items():
        assert [(await console.request("GET", f"/{path}")).status for path in paths] == [status] * len(paths)
    for path in ("/seeds/shop/pause", "/schedules/shop/daily/run", "/verification"):
        assert (await console.request("POST", path, console.bearer | {"Origin": "https://example.org"})).status == 403
    assert not console.site.rows(AuditEntry, action="seed.paused")


@given(st.lists(st.just(0) | st.floats(1e-8, 1e12), min_size=1, max_size=90))
def test_a_charts_columns_fit_it_and_the_tallest_fills_half(values):
    drawn = chart({str(number): value for number, value in enumerate(values)})
    tallest = max(column.height for column in drawn.columns)
    assert tallest == pytest.approx(100 * max(values) / drawn.top, abs=0.01)
    assert 50 <= tallest <= 100 or not any(values)
    assert 1 <= sum(column.labelled for column in drawn.columns) <= 6


async def test_a_trace_is_put_together_from_what_is_signed(console):
    await console.start()
    await console.ask(REFUND, "Sorry.", text="Refund me")
    await decide(console, "deny")
    (row,) = console.site.rows(TurnRow)
    before = text_of(await console.page(f"/turns/{row.id}"))
    for statement in ("UPDATE calls SET approval = NULL", "UPDATE turns SET person = 'web:user:ben', created_at = 0"):
        await console.site.runtime.store.write(lambda tx, sql: tx.connection.exec_driver_sql(sql), statement)
    assert "approval.denied" in before and text_of(await console.page(f"/turns/{row.id}")) == before


async def test_a_seed_shows_which_of_its_files_are_indexed(console):
    put(console.site.folder, "docs/returns.md", "Thirty days.")
    put(console.site.folder, "docs/<b>plan.dwg", "AC1032")
    shop(console.site, knowledge="../docs")
    await console.start()
    await keep_up(console.site.runtime.services)
    await console.site.runtime.settle()
    page = await console.page("/seeds/shop")
    assert "files indexed: 1, passages: 1, files skipped: 1" in page and "<b>plan" not in page
    assert "plan.dwg skipped files of its type are not read docs/returns.md indexed" in text_of(page)
