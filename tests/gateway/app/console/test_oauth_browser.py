"""Connecting an account at an MCP server, in Chromium, which enforces the pages' policy and the cookie's terms."""

from playwright.async_api import expect

from tests.gateway.features.mcp.office import MY_ISSUES, office, running, tracker

__all__ = ["office", "running", "tracker"]


async def test_one_click_leads_to_the_service_and_back(site, office, tracker, browser, monkeypatch):
    async def consents_at_once(*asked, authorize=tracker.authorize):
        return f"{await authorize(*asked)}&account=ana".replace("127.0.0.1", "localhost")  # which is another site

    monkeypatch.setattr(tracker, "authorize", consents_at_once)
    await office.start()
    turn = await site.ask(office.dm("ana"), "ana", MY_ISSUES)
    page = await browser.phone(await office.link("ana"))
    await page.get_by_role("button", name="I am ana. Continue").click()
    await expect(page.get_by_role("heading", name="tracker is connected")).to_be_visible()
    await turn.answered()
    assert office.accounts == ["ana"]
