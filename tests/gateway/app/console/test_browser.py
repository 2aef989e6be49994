"""The console in headless Chromium."""

import pytest
from playwright.async_api import expect

from tests.fakes.model import ToolCall
from tests.gateway.app.console.browser import too_wide
from tests.gateway.app.console.busy import PAGES, make_busy
from tests.gateway.app.console.support import REFUND, shop

pytestmark = pytest.mark.slow

HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script><button data-press=x>'


async def test_a_person_chats_edits_approves_and_sees_the_result(console, browser):
    site = console.site
    script = site.director.script(REFUND, "I have refunded **$15**.")
    shop(site, suggestions=[f"Refund order 17 {script.tag}"])
    await console.start()
    chat = await browser.desktop(console.link)
    inbox = await chat.context.new_page()
    await inbox.goto(f"{console.url}/inbox")
    assert chat.url == f"{console.url}/chat/shop"

    await chat.get_by_role("button", name="Refund order 17").click()
    await expect(inbox.locator("nav .count")).to_have_text("1")
    await inbox.get_by_role("button", name="Edit").click()
    dialog = inbox.get_by_role("dialog")
    for amount, outcome in (("lots", dialog.get_by_text("Write a number")), ("15", chat.get_by_text("$15 back"))):
        await dialog.get_by_label("amount").fill(amount)
        await dialog.get_by_role("button", name="Submit").click()
        await expect(outcome).to_be_visible()
    await expect(dialog).to_be_hidden()

    await chat.get_by_role("button", name="Approve").press("Enter")
    await expect(chat.locator(".prose strong")).to_have_text("$15")
    await expect(inbox.locator("[data-list=decided]")).to_contain_text("Approved by operator · Done")
    await expect(inbox.locator("nav .count")).to_be_hidden()
    await expect(chat.locator(".working")).to_be_hidden()
    assert site.calls("refund") == [{"order": 17, "amount": 15}]

    script = site.director.script(ToolCall("add_note", {"text": HOSTILE}), f"{HOSTILE} [x](javascript:alert(1))")
    await chat.get_by_role("textbox", name="Message").fill(f"{HOSTILE} {script.tag}")
    await chat.keyboard.press("Enter")
    for _ in ("as it arrives", "after a reload"):
        for part in (".said", ".arguments", ".prose"):
            await expect(chat.locator(part).last).to_contain_text(HOSTILE)
        await expect(chat.locator("#history :is(img, script, a:not(.asked), [data-press=x])")).to_have_count(0)
        await chat.reload()


async def test_every_report_shows_with_no_data(console):
    await console.start()
    for path in PAGES:
        assert (await console.page(path)).count("aria-current=page") == 1, path


async def test_the_reports_keep_text_as_text_and_their_buttons_work(console, browser):
    turn = await make_busy(console, HOSTILE)
    tab = await browser.phone()
    for path, buttons in {
        **{path: {} for path in ("/overview", "/usage", "/turns", f"/turns/{turn}", "/forged")},
        "/audit": {"Verify": "entries verify"},
        "/schedules": {"Pause": "paused", "Run now": "last"},
        "/seeds/shop": {"Pause": "Paused by"},
    }.items():
        await tab.goto(console.link_to(path))
        assert await too_wide(tab) == [], path
        await expect(tab.locator("main :is(img, script, [data-press])")).to_have_count(0)
        if path not in ("/overview", "/usage"):
            await expect(tab.locator("main")).to_contain_text(HOSTILE)
        for button, outcome in buttons.items():
            async with tab.expect_event("load"):
                await tab.get_by_role("button", name=button).first.click()
            await expect(tab.locator("main")).to_contain_text(outcome)

    await tab.get_by_role("link", name="Activity").click()
    await tab.get_by_label("Text or id").fill("REFUNDED")
    await tab.get_by_role("button", name="Search").click()
    await expect(tab.locator(".rows li")).to_have_count(1)
    await tab.locator(".rows a").click()
    await expect(tab.get_by_role("heading", level=1)).to_have_text(f"Turn {turn}")
