import threading

import pytest

from gateway.app.console.reports import audit_search
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.audit.verification import read_stored
from gateway.storage.db.tables import AuditText
from tests.gateway.app.console.busy import text_of


@pytest.fixture
async def search(console, monkeypatch):
    """The chain has a note a day for twelve days. Gives the notes that a search finds, page by page."""
    monkeypatch.setattr(audit_search, "PER_PAGE", 3)
    monkeypatch.setattr(audit_search, "SEARCHED_AT_ONCE", 5)
    site = console.site
    site.config["people"] = {"ana": "web:user:operator"}
    await console.start()
    for day in range(12):
        words, actor = (
            PersonalText("x", "100% Rare" if day in (1, 10) else "100 usual"),
            "x" if day else "web:user:operator",
        )
        about = {"day": day, "turn": f"turn{day}"}
        await site.runtime.store.write(record, "even" if day % 2 == 0 else "odd", f"s{day % 3}", actor, words, **about)
        site.clock.advance(86400)

    def pages(**terms):
        found = site.runtime.store.read_now(audit_search.find, site.runtime.project, audit_search.Search(**terms), True)
        days = [entry["details"]["day"] for entry in found.entries if "day" in entry["details"]]
        return [days, *(pages(**terms | {"before": found.before}) if found.before else ())]

    return pages


async def test_a_search_reads_a_stretch_at_a_time_and_misses_nothing(console, search):
    assert search(q="0% rare") == [[10], [], [1]]
    assert search(action="odd") == [[11, 9, 7], [5, 3, 1]]
    assert search(action="even", seed="s0") == [[6], [0]]
    assert search(actor="ana") == [[], [], [0]]
    assert search(q="turn1") == [[1]]  # an id is found at once, however old
    fifth = console.site.runtime.project.local_time(console.site.clock.now() - 8 * 86400).date()
    assert search(until=fifth)[0] == [4, 3, 2]
    page = await console.page("/audit?q=nowhere&until=&action=")
    assert "This search stopped at entry" in page and "?q=nowhere&amp;before=" in page
    assert "This search stopped" not in await console.page("/audit?q=usual")
    await console.page("/audit?q=%00")


async def test_verification_shows_progress_allows_erased_text_and_names_a_bad_entry(console, search, monkeypatch):
    runtime, halfway, go_on = console.site.runtime, threading.Event(), threading.Event()

    def slowly(*arguments):
        for entry in read_stored(*arguments):
            yield entry
            if entry["seq"] == 4:
                halfway.set()
                go_on.wait(10)

    monkeypatch.setattr("gateway.app.console.reports.verification.read_stored", slowly)
    await runtime.store.write(lambda tx: tx.delete(AuditText, seq=5))
    await console.request("POST", "/verification")
    await console.site.until(halfway.is_set)
    await console.request("POST", "/verification")
    assert "Verifying entry 4 of" in await console.page("/verification")
    go_on.set()
    await runtime.settle()
    page = text_of(await console.page("/audit?before=6"))
    assert "entries verify" in page and "Its text was erased." in page

    await runtime.store.write(
        lambda tx: tx.connection.exec_driver_sql("UPDATE audit SET details='{', at='' WHERE seq=7")
    )
    await console.request("POST", "/verification")
    await runtime.settle()
    assert "The chain is broken. Entry 7 was changed." in text_of(await console.page("/audit?before=9"))
