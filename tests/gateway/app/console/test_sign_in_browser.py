"""Signing in and out, in Chromium."""

from playwright.async_api import expect

from tests.gateway.app.console.visiting import Office


async def test_signing_out_shows_the_sign_in_page_in_every_tab(console, browser):
    browser.expect_error("status of 401")
    office = await Office(console).start()
    page = await browser.desktop(console.url + await office.link("ana"))
    await page.get_by_role("button", name="Continue as ana").click()
    await expect(page.get_by_role("navigation", name="Console")).to_contain_text("ana")
    await expect(page.get_by_role("link", name="Inbox")).to_have_count(0)
    other = await page.context.new_page()
    await other.goto(page.url)

    await page.get_by_role("button", name="Sign out").click()
    for tab in (page, other):
        await expect(tab.get_by_role("heading", name="Sign in to Seedgate")).to_be_visible()
        await expect(tab.get_by_text("cannot be reached")).to_have_count(0)


async def test_a_pasted_token_may_have_spaces_around_it(console, browser):
    browser.expect_error("status of 401")
    await console.start()
    page = await browser.phone(f"{console.url}/inbox")
    await page.get_by_label("Token").fill(f"  {console.token} ")
    await page.get_by_role("button", name="Open the console").click()
    await expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    await expect(page.get_by_role("button", name="Sign out")).to_be_visible()
