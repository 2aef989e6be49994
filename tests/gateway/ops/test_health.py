"""The present state of each part, as `status` reads it. The console's pages are in test_health_pages.py."""

import os
import re
import signal

import pytest

from gateway.core.secrets import Secrets
from gateway.features.knowledge.indexing import keep_up
from gateway.features.usage.metering import metered
from gateway.llm.media.settings import Speaker
from gateway.ops.health.survey import survey
from gateway.runtime.context import system_context
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db.tables import HealthReport, Level, OutboundMessage
from gateway.storage.queue.leases import LEASE, Lease
from gateway.storage.telemetry import health
from gateway.storage.telemetry.health import MODEL, REPEAT_AFTER, Condition, HealthReporter
from tests.fakes.model import ToolCall
from tests.gateway.features.mcp.support import warehouse
from tests.gateway.features.proactive.schedules.support import add_job, entries, start, tick
from tests.harness import PLATFORMS, address, person

__all__ = ["warehouse"]

FAKE = "openai/fake"


def seen(site):
    return {(each.kind, each.name): each for each in site.runtime.store.read_now(survey, site.runtime.project)}


async def states(site):
    await site.service.supervisor.keep()
    await site.settle()
    return {name: each.state for (_, name), each in seen(site).items()}


async def told(site, chat, user="ana"):
    """What somebody is told who asks now."""
    before = len(chat.replies)
    await site.ask(chat, user)
    await chat.changed.until(lambda: len(chat.replies) > before)
    await site.settle()
    return chat.replies[-1].text


@pytest.fixture(autouse=True)
def one_attempt(monkeypatch):
    monkeypatch.setattr("gateway.llm.client.client.ATTEMPTS", 1)


@pytest.mark.parametrize(
    ("status", "level", "fix", "advice"),
    [
        (401, "failing", "`api_key`", "will not help"),
        (404, "failing", "`name`", "will not help"),
        (429, "failing", "`models.fallback`", "busy"),
        (500, "failing", "Wait for its provider", "shortly"),
        (400, "warning", "`seedgate doctor`", "other words"),
    ],
)
async def test_a_models_failure_has_its_own_fix_and_advice_until_it_answers(site, status, level, fix, advice):
    desk = await site.desk("telegram")
    desk.seed["channels"] = [{"address": address(desk.room), "allow": "everyone"}]
    await site.start()
    assert (await states(site))[FAKE] == "untried"
    site.model.fail(1, status)
    apology = await told(site, desk.room, "stranger")
    assert advice in apology and FAKE not in apology and "api_key" not in apology
    model = seen(site)[MODEL, FAKE]
    assert (model.level, fix in model.fix, "The server had an error" in model.cause) == (level, True, True)
    assert (await states(site))["shop"] == ("failing" if level == "failing" else "active")
    await told(site, desk.room)
    assert await states(site) == {FAKE: "healthy", "telegram": "connected", "shop": "active"}


async def test_a_healthy_model_is_stored_once(site, monkeypatch):
    desk, writes = await site.desk("telegram"), []
    monkeypatch.setattr(health, "record", lambda tx, kind, *_: writes.append(kind))
    await site.start()
    for _ in range(3):
        await told(site, desk.room)
    assert writes == [MODEL]


async def test_a_model_with_two_keys_fails_while_either_does(site):
    good, bad = await site.desk("telegram"), await site.desk("telegram", "other")
    bad.seed["model"] = site.model.settings | {"api_base": f"{site.model.api_url}/"}
    await site.start()
    site.model.fail(1, 401)
    await told(site, bad.room)
    await told(site, good.room)
    assert (await states(site))[FAKE] == "failing"


async def test_a_failure_is_forgotten_with_its_models_settings_and_with_its_process(site):
    desk = await site.desk("telegram")
    await site.start()
    site.model.fail(2, 401)
    await told(site, desk.room)
    desk.seed["description"] = "No model has changed."
    await site.reload()
    assert (await states(site))[FAKE] == "failing"
    site.config["model"]["name"] = "openai/next"
    await site.reload()
    assert await states(site) == {"openai/next": "untried", "telegram": "connected", "shop": "active"}

    await told(site, desk.room)
    await site.crash()
    await site.start()
    assert (await states(site))["openai/next"] == "untried" and site.rows(HealthReport) == []


async def test_a_call_that_outlasts_its_model_says_nothing_about_the_new_one(site):
    desk = await site.desk("telegram")
    site.config["model"]["timeout"] = "7s"
    await site.start()
    site.model.hang()
    await site.ask(desk.room, "ana")
    await site.clock.sleeping(7)
    site.config["model"] = site.model.settings
    await site.reload()
    await site.advance(7)
    await desk.room.expect("too long")
    assert (await states(site))[FAKE] == "untried"


async def test_a_speech_model_that_fails_is_shown_without_its_words(site):
    site.seed("shop")
    await site.start()
    ctx = system_context(site.runtime.services, site.runtime.project.seeds["shop"])
    with pytest.raises(ConnectionError):
        async with metered(ctx, "speech", Speaker(name="openai/tts-1"), 1):
            raise ConnectionError("while saying the password")
    await site.settle()
    assert seen(site)[MODEL, "openai/tts-1"].cause == "It cannot be reached."


async def test_the_model_that_the_environment_chose_is_named(site, monkeypatch):
    desk = await site.desk("telegram")
    del site.config["model"]
    monkeypatch.setenv("OPENAI_API_KEY", site.model.token)
    monkeypatch.setenv("OPENAI_BASE_URL", site.model.api_url)
    await site.start()
    site.model.fail(1, 401)
    await told(site, desk.room)
    assert f"{(await site.runtime.models.get(None)).name}, is failing" in seen(site)["seed", "shop"].cause


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_an_account_fails_while_its_posts_do(site, platform):
    desk = await site.desk(platform)
    await site.start()
    assert (await states(site))[platform] == "connected"
    desk.platform.fail(1, 503)
    turn = await site.ask(desk.room, "ana")
    await site.until(lambda: any(post.error for post in site.rows(OutboundMessage)))
    account = seen(site)["account", platform]
    assert account.level == "failing" and "cannot post" in account.cause
    await site.until(lambda: site.clock.advance(0.1) or turn.answers)
    assert (await states(site))[platform] == "connected"


async def test_a_lost_post_warns_until_it_is_discarded_or_its_account_removed(site):
    desk = await site.desk("telegram")
    await site.start()
    for _ in range(2):
        desk.platform.fail(1, 403)
        turn = await site.ask(desk.room, "ana")
        await desk.reviews.expect("could not be delivered")
    assert (await states(site))["telegram"] == "warning"
    assert "2 posts were not delivered" in seen(site)["account", "telegram"].cause
    assert site.cli("outbox", "discard", str(first := site.cli("outbox", "list")[0]["id"])) == [first]
    assert "A post was not" in seen(site)["account", "telegram"].cause and not turn.answers

    await site.stop()
    site.config |= {"accounts": {}, "reviewers": {}}
    site.seed("shop")
    await site.start(connected=())
    assert await states(site) == {FAKE: "untried", "shop": "active"}


async def test_an_mcp_server_that_dies_is_failing_until_it_is_back(site, warehouse):
    desk = await site.desk("telegram", tools=["depot_get_self"])
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("depot_get_self"))
    await turn.answered()
    assert (await states(site))["depot"] == "healthy"

    async def becomes(state):
        while (await states(site))["depot"] != state:
            site.clock.advance(0.05 if state == "healthy" else 0)
            await site.runtime.lease.renew()

    os.kill(int(re.search(r'"pid": ?(\d+)', turn.results[0])[1]), signal.SIGKILL)
    await becomes("failing")
    assert "`tools.mcp.depot`" in seen(site)["MCP server", "depot"].fix
    assert "tools of depot" in seen(site)["seed", "shop"].cause
    await becomes("healthy")
    assert (await states(site))["shop"] == "active"


async def test_a_refused_reload_warns_until_the_file_is_mended(site):
    seed = site.seed("shop")
    await site.start()
    seed["tolls"] = []
    await site.reload()
    await site.settle()
    assert "tolls" in seen(site)["settings", "gateway.yaml"].cause
    del seed["tolls"]
    await site.reload()
    assert "gateway.yaml" not in await states(site)


async def test_knowledge_that_cannot_be_read_or_embedded_is_shown(site):
    (docs := site.folder / "docs").mkdir()
    (docs / "hours.md").write_text("We open at nine.")
    (docs / "logo.xcf").write_bytes(b"picture")
    (docs / "prices.pdf").write_bytes(b"%PDF-1.7 torn")
    site.seed("shop", knowledge=[str(docs)])
    site.config["embeddings"], site.model.dimensions = site.model.settings | {"name": "openai/vectors"}, None
    await site.start()

    async def index():
        await keep_up(site.runtime.services)
        await site.runtime.settle()
        return await states(site)

    assert await index() == {FAKE: "untried", "openai/vectors": "failing", "shop": "warning"}
    assert "prices.pdf is skipped" in seen(site)["seed", "shop"].cause
    (docs / "prices.pdf").unlink()
    site.model.dimensions = 8
    await site.advance(60)
    await site.runtime.settle()
    assert await index() == {FAKE: "untried", "openai/vectors": "healthy", "shop": "active"}


async def test_runs_that_a_pause_kept_from_starting_are_audited_as_that(site):
    desk = await site.desk("telegram")
    job = add_job(desk, site, every="10m", text="Stand up.")
    await start(site)
    site.cli("pause", "shop")
    await tick(site, 601)
    assert (job.listed["state"], job.listed["cause"]) == ("held", "Its seed is paused.")
    await tick(site, 1200)
    site.cli("resume", "shop")
    await tick(site)
    assert {entry["why"] for entry in entries(site, "schedule.missed")} == {"its seed was paused"}
    assert job.listed["state"] == "active"


async def test_a_strangers_budget_is_shown_until_midnight(site):
    desk = await site.desk("telegram")
    desk.seed["channels"] = [{"address": address(desk.room), "allow": "everyone"}]
    site.config |= {"strangers": {"tokens_per_day": 5}, "people": {"ana": [person(desk.platform, "ana")]}}
    await site.start()
    for name in ("ana", "eve"):
        await told(site, desk.room, name)
    assert [name for kind, name in seen(site) if kind == "budget"] == [f"the stranger {person(desk.platform, 'eve')}"]
    await site.advance(24 * 3600)
    assert "used up" not in (await states(site)).values()


async def test_processes_share_a_models_state_on_postgres(postgres_url, site, monkeypatch):
    monkeypatch.setenv(VARIABLE, "a long signing key for tests")
    desk = await site.desk("telegram", budget={"per_person": {"tokens_per_day": 5, "usd_per_day": 1}})
    site.config["model"] |= {"price": {"input": 1, "output": 1}}
    site.config |= {"database": postgres_url, "people": {"ana": [person(desk.platform, "ana"), "telegram:user:7"]}}
    await site.start()
    store, rival = site.runtime.store, Lease(site.runtime.store, site.clock, serves=True)
    await rival.renew()
    theirs = HealthReporter(store, site.clock, Secrets(), rival.process)

    await told(site, desk.room)
    theirs.report(MODEL, FAKE, Condition(Level.FAILING, "It is down."))
    theirs.report("settings", "gateway.yaml", Condition(Level.WARNING, "They are faulty."))
    assert (await states(site))[FAKE] == "failing"
    await site.advance(REPEAT_AFTER / 2)
    await rival.renew()
    await site.advance(REPEAT_AFTER / 2)
    await told(site, desk.room, "bo")
    now = await states(site)
    assert (now[FAKE], now["gateway.yaml"], now["ana under the seed shop"]) == ("healthy", "warning", "used up")
    await site.advance(LEASE)
    assert "gateway.yaml" not in await states(site)
