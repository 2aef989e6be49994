"""The queries that only posting and the reports make, once on Postgres."""

from gateway.features.proactive.posting.tables import Observation
from gateway.storage.audit.keys import VARIABLE
from tests.gateway.app.console.busy import PAGES, make_busy, text_of


async def test_a_tip_is_drafted_and_every_page_loads(postgres_url, console, monkeypatch):
    site = console.site
    monkeypatch.setenv(VARIABLE, "a long signing key for tests")
    site.config["database"] = postgres_url
    site.seed("news", personality={"extraversion": 1}, posting={"to": "web:news", "tips": True})
    turn = await make_busy(console, "Pelicans")
    await console.post("/chat/news", text=f"/tip Owls are back. {site.director.script('Owls!').tag}")
    assert [row.outcome for row in site.rows(Observation)] == ["drafting"]

    for path in (*PAGES, "/turns?at=1.5&id=x", "/schedules?seed=a&name=b", "/usage?by=person"):
        await console.page(path)
    assert "Owls!" in text_of(await console.page("/inbox"))
    assert "approval.approved" in text_of(await console.page(f"/turns/{turn}"))
    assert "Pelicans" in text_of(await console.page("/audit?q=pELICAN&seed=shop&until=2999-01-01"))
    assert (await console.request("GET", "/files/%00")).status == 404
