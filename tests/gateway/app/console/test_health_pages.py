"""What the pages show while something is broken, in Chromium. No page is reloaded: each follows by itself."""

import socket

import pytest
from playwright.async_api import expect

from gateway.features.proactive.schedules.occurrences import PAUSE_AFTER
from gateway.storage.db.tables import OutboundMessage
from tests.gateway.features.proactive.schedules.support import add_job, tick
from tests.gateway.ops.test_health import one_attempt, told
from tests.harness import person

__all__ = ["one_attempt"]

HURRIED = "{ const wait = setTimeout; setTimeout = (work, ms) => wait(work, ms === 2000 ? 100 : ms); }"


@pytest.fixture
def visit(console, browser):
    async def open_page(path):
        await console.start()
        await console.site.service.supervisor.keep()
        await tick(console.site)
        page = await browser.desktop()
        await page.add_init_script(HURRIED)
        await page.goto(console.link_to(path))
        return page

    return open_page


def trouble(page, name):
    return page.locator("#attention li").filter(has=page.locator("strong").get_by_text(name, exact=True))


async def shows(locator, *texts):
    for text in texts:
        await expect(locator).to_contain_text(text)


async def all_is_well(page):
    await expect(page.locator("#attention")).to_have_text("Nothing needs attention.")


async def test_a_model_that_refuses_then_rejects_its_key_then_hangs_then_recovers(site, console, visit):
    desk = await site.desk("telegram")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        site.config["model"]["api_base"] = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        page = await visit("/overview")
        await shows(page.locator("#models"), "untried")
        apologies = [await told(site, desk.room)]
    model = trouble(page, "openai/fake")
    await shows(model, "failing", "cannot be reached", "api_base")
    await shows(page.locator("#seeds"), "failing")

    site.config["model"] = site.model.settings | {"timeout": "7s"}
    await site.reload()
    site.model.fail(1, 401)
    apologies.append(await told(site, desk.room))
    await shows(model, "no key that its provider accepts", "api_key")
    assert 'seedgate_health{kind="model",level="failing",name="openai/fake"} 1.0' in await console.page("/metrics")
    assert "`api_key`" in next(each for each in site.cli("status")["health"] if each["kind"] == "model")["fix"]

    site.model.hang()
    await site.ask(desk.room, "ana")
    await site.clock.sleeping(7)
    await site.advance(7)
    apologies.append((await desk.room.expect("too long")).text)
    await shows(model, "does not answer in time", "timeout")
    assert len({apology.rpartition(")")[2] for apology in apologies}) == 3

    site.model.clear_faults()
    await told(site, desk.room)
    await all_is_well(page)
    await shows(page.locator("#models"), "healthy")
    await shows(page.locator("#seeds"), "active")


async def test_a_fallback_that_took_over_is_a_warning(site, visit):
    desk = await site.desk("telegram", models={"fallback": [site.model.settings | {"name": "openai/dear"}]})
    page = await visit("/overview")
    site.model.fail(1, 401)
    await (await site.ask(desk.room, "ana")).answered()
    await shows(trouble(page, "shop"), "warning", "the fallback openai/dear answers")
    await shows(trouble(page, "openai/fake"), "api_key")
    await (await site.ask(desk.room, "ana")).answered()
    await all_is_well(page)


async def test_an_mcp_server_that_is_gone_and_an_account_that_cannot_post_are_failing(site, console, visit):
    desk = await site.desk("slack", tools=["depot_*"])
    site.config["tools"]["mcp"] = {"depot": {"command": ["false"]}}
    page = await visit("/overview")
    await shows(trouble(page, "depot"), "failing", "cannot be reached", "tools.mcp.depot")
    await shows(trouble(page, "shop"), "It cannot use the tools of depot.")
    assert "these MCP servers: depot." in await console.page("/seeds/shop")
    del site.config["tools"]["mcp"], desk.seed["tools"]
    await site.reload()

    desk.platform.fail(100, 500)
    turn = await site.ask(desk.room, "ana")
    await shows(trouble(page, "slack"), "failing", "cannot post", "internal_error")
    await shows(page.locator(".figure", has_text="Undelivered"), "1")
    await shows(page.locator("#undelivered"), "being tried again")
    desk.platform.clear_faults()
    await site.advance(5)
    await turn.answered()
    await all_is_well(page)


async def test_a_refused_reply_is_linked_with_its_turn_until_it_is_retried(site, console, visit):
    desk = await site.desk("telegram")
    page = await visit("/overview")
    desk.platform.fail(1, 403)
    turn = await site.ask(desk.room, "ana")
    await page.get_by_role("link", name="Its turn").click()
    await shows(page.locator("main > header"), "not delivered")
    assert "not delivered" in await console.page("/turns")
    its_page, (post,) = page.url, site.rows(OutboundMessage, status="failed")
    await page.get_by_role("link", name=f"Post {post.id}").click()
    await shows(trouble(page, "telegram"), "warning", "A post was not delivered")
    await page.get_by_role("button", name="Retry").click()
    await turn.answered()
    await all_is_well(page)
    await expect(page.locator("#undelivered")).to_be_hidden()
    await page.goto(its_page)
    await shows(page.locator("main > header"), "answered")


async def test_a_run_is_held_by_its_seeds_pause_and_then_waits_at_its_card(site, visit):
    desk = await site.desk("telegram")
    add_job(desk, site, approve=True)
    page = await visit("/schedules")
    row = page.locator("li", has_text="daily")
    site.cli("pause", "shop")
    async with page.expect_event("load"):
        await row.get_by_role("button", name="Run now").click()
    await shows(row, "held", "Its seed is paused.")
    site.cli("resume", "shop")
    await tick(site)
    await row.get_by_role("link", name="Open its card").click()
    await page.locator(":target").get_by_role("button", name="Approve").wait_for()


async def test_a_schedule_that_paused_itself_and_spent_budgets_are_shown_by_name(site, console, visit):
    desk = await site.desk("telegram", budget={"per_person": {"tokens_per_day": 5}})
    small = await site.desk("telegram", "kiosk", budget={"tokens_per_day": 5})
    site.config["people"] = {"ana": [person(desk.platform, "ana")]}
    job = add_job(desk, site)
    page = await visit("/overview")
    site.model.fail(PAUSE_AFTER, 500)
    for _ in range(PAUSE_AFTER):
        await job.run()
    await (await site.ask(desk.room, "ana")).answered()
    await (await site.ask(small.room, "bo")).answered()
    await shows(trouble(page, "shop/daily"), "paused itself after 5 failures", "seedgate schedules resume shop daily")
    await shows(trouble(page, "ana under the seed shop"), "used up", "per_person")
    await shows(trouble(page, "kiosk"), "over budget", "midnight")
    metrics = await console.page("/metrics")
    assert 'seedgate_health{kind="budget",level="warning",name=""} 1.0' in metrics and "ana" not in metrics
    job.command("resume")
    await site.advance(24 * 3600)
    await all_is_well(page)
