"""Forging beyond a gateway on SQLite: on Postgres, and in the library."""

import psutil

from seedgate import agent
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import AT_ONCE, LOOK, compose, sandbox, verdict


async def test_every_scope_on_postgres(site, smiths, postgres_url, monkeypatch):
    monkeypatch.setenv("SEEDGATE_SIGNING_KEY", "a key for this test")
    site.config["database"] = postgres_url
    desk, neighbour = await smiths.desk(emergent=AT_ONCE), await smiths.desk("neighbour")
    await site.start()
    use = ToolCall("used", {"order": 1})
    await smiths.turn(desk.room, compose("used", LOOK), compose("unused", LOOK), use)
    assert await smiths.scopes() == {"used": "agent", "unused": "session"}
    site.cli("approvals", "approve", (await smiths.cli("promote", "used"))["approval"])
    assert "shipped" in (await smiths.results(neighbour.room, use))[0]


async def test_the_library_forges_and_its_processes_end_with_it(site, monkeypatch):
    monkeypatch.chdir(site.folder)
    site.director.roles["judge"] = lambda request: verdict()
    emergent = {"judge_model": site.model.settings | {"name": "openai/judge"}}
    script = site.director.script(sandbox("shout"), ToolCall("shout", {"word": "fig"}))
    before = set(psutil.Process().children())
    async with agent(instructions="Forge.", model=site.model.settings, emergent=emergent) as smith:
        await smith.generate(script.tag)
    assert "FIG" in script.results[-1]
    assert set(psutil.Process().children()) <= before and not list(site.folder.iterdir())
