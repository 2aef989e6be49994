"""Audit entries that someone has changed in the database."""

import pytest
from playwright.async_api import expect

from gateway.storage.audit import damage
from gateway.storage.audit.verification import BrokenChain
from gateway.storage.db.tables import AuditEntry, TurnRow
from tests.gateway.app.console.busy import PAGES, decide, make_busy, text_of
from tests.gateway.app.console.support import REFUND

DAMAGE = (
    "details = '{'",
    "details = '[1]'",
    "details = '{}'",
    """details = '{"turn": [], "call": 1, "approval": {}, "kind": [], "ending": {}, "tier": [], "tool": "\\ud800"}'""",
    "details = x'ff00'",
    "at = 'soon'",
    "at = '9999-12-31T23:59:59-23:00'",
    "at = x'00', actor = x'ff', seed = x'ff'",
)


async def change(site, statement):
    await site.runtime.store.write(lambda tx: tx.connection.exec_driver_sql(statement))


async def test_whatever_is_wrong_with_the_entries_every_page_and_command_works_and_marks_them(console, tmp_path):
    site, turn = console.site, await make_busy(console, "Pelicans")
    await change(site, "CREATE TABLE sound AS SELECT * FROM audit")
    for fault in DAMAGE:
        await change(site, "INSERT OR REPLACE INTO audit SELECT * FROM sound")
        await change(site, f"UPDATE audit SET {fault}")
        for path in (*PAGES, "/inbox", "/metrics", f"/audit?q={turn}+pelican&until=2999-01-01", "/turns?q=pelican"):
            await console.page(path)
        for path in ("/audit", f"/turns/{turn}", "/overview"):
            assert "damaged" in text_of(await console.page(path)), (fault, path)
        assert all(entry["damaged"] for entry in site.cli("audit", "list"))
        for command in (("audit", "export", str(tmp_path / "chain")), ("rules", "replay"), ("usage",)):
            site.cli(*command)
        site.cli("people", "export", "web:user:operator")


@pytest.mark.slow
async def test_the_overview_warns_of_an_old_entry_and_of_a_failed_verification_until_one_passes(
    console, browser, monkeypatch
):
    monkeypatch.setattr(damage, "NEWEST_CHECKED", 2)
    site = console.site
    await console.start()
    await console.ask(REFUND)
    await decide(console, "approve")
    (entry,) = site.rows(AuditEntry, action="verdict")
    await change(site, f"UPDATE audit SET details = '!' || details WHERE seq = {entry.seq}")
    page = await browser.desktop()

    async def shows(path, words):
        await page.goto(console.link_to(path))
        await expect(page.locator("main")).to_contain_text(words)

    await shows(f"/turns/{site.rows(TurnRow)[0].id}", "It is not as it was written.")
    await shows("/overview", f"Entry {entry.seq} is damaged")
    await shows("/audit", f"Entry {entry.seq} is damaged.")
    await expect(page.locator(".rows li", has=page.locator(".tag.bad"))).to_contain_text(["verdict"])
    await page.get_by_role("button", name="Verify").click()
    broken = f"The chain is broken. Entry {entry.seq} was changed."
    await expect(page.locator("main")).to_contain_text(broken)

    await page.goto("about:blank")
    await console.restart()
    await shows("/overview", broken)
    await shows("/audit", broken)
    await change(site, f"UPDATE audit SET details = substr(details, 2) WHERE seq = {entry.seq}")
    assert site.cli("audit", "verify")["ok"]
    await page.goto(f"{console.url}/overview")
    await expect(page.locator("main")).not_to_contain_text("audit chain")


async def test_a_command_that_finds_a_fault_warns_the_overview_unless_its_key_is_anothers(console):
    site = console.site
    await console.start()
    await console.ask("Hello.")
    with pytest.raises(BrokenChain):
        site.cli("audit", "verify", "--public-key", "1" * 64)
    assert "broken" not in await console.page("/overview")
    await change(site, "UPDATE audit SET signature = '00' WHERE seq = 2")
    with pytest.raises(BrokenChain):
        site.cli("audit", "verify")
    assert "Entry 2 was not signed with this key." in await console.page("/overview")
