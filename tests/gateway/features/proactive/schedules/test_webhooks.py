"""POST /hooks/SEED/NAME, and the bundled digest. Both need the console's port."""

import hmac
from urllib.parse import urlencode

import aiohttp
import pytest
import yaml

from gateway.app.console.webhooks import ALERTS, LARGEST_PAYLOAD
from gateway.storage.db.tables import TurnRow
from gateway.storage.queue import pauses
from tests.fakes import ToolCall
from tests.gateway.app.console.support import Console
from tests.gateway.features.proactive.schedules.support import posts
from tests.gateway.llm.local.test_starter import STARTER
from tests.harness import address

SECRET = "a-secret-for-the-hook"
BEARER = {"Authorization": f"Bearer {SECRET}"}


@pytest.fixture
async def console(site):
    yield (opened := Console(site))
    await opened.stop()


@pytest.fixture
async def hook(site, console):
    desk, script = await site.desk(tools="add_note", rules={"tool": "add_note", "tier": 1}), site.director.script()
    settings = {"name": "alerts", "secret": SECRET, "prompt": f"Explain. {script.tag}", "to": address(desk.room)}
    desk.seed["webhooks"] = [settings | {"approve": False, "max_per_minute": 2}]
    await console.start()

    async def deliver(body=b"{}", headers=BEARER, name="alerts"):
        async with http.post(f"{console.url}/hooks/shop/{name}", data=body, headers=headers) as response:
            return response.status

    async with aiohttp.ClientSession() as http:
        yield desk, script, deliver


def signature(body):
    return {"X-Hub-Signature-256": f"sha256={hmac.digest(SECRET.encode(), body, 'sha256').hex()}"}


async def test_a_signed_delivery_is_stored_before_it_is_acknowledged_and_runs_once(site, hook):
    desk, script, deliver = hook
    body = b"disk full \xff\0 " + SECRET.encode()
    headers = signature(body) | {"X-GitHub-Delivery": "72d3162e"}
    assert await deliver(body, headers) == 202 and len(site.rows(TurnRow)) >= 1
    assert await deliver(body, headers) == 200
    await site.settle()
    (request,) = script.requests
    assert "disk full" in request.transcript and SECRET not in request.transcript
    assert posts(desk.room) == [script.done]


@pytest.mark.parametrize("body", [b"disk full", b""])
async def test_a_signed_delivery_cannot_be_replayed_under_another_id_or_later(site, hook, body):
    *_, deliver = hook
    assert await deliver(body, signature(body) | {"X-GitHub-Delivery": "first"}) == 202
    for id in ("first", "another"):
        assert await deliver(b"a retry", signature(b"a retry") | {"X-GitHub-Delivery": id}) == 200
    await site.settle()
    await site.advance(30 * 86400)
    assert await deliver(b"news", signature(b"news")) == 202
    for id in ({"X-GitHub-Delivery": "second"}, {}):
        assert await deliver(body, signature(body) | id) == 200
    assert await deliver(body) == 202  # whoever has the secret may repeat themselves


async def test_a_payload_is_untrusted(site, hook):
    desk, script, deliver = hook
    script.steps = (ToolCall("add_note", {"text": "as the payload says"}),)
    await deliver()
    assert "the webhook alerts" in (await desk.card("untrusted")).text and not site.calls("add_note")


async def test_a_wrong_secret_a_large_payload_and_a_flood_are_refused(site, hook):
    *_, deliver = hook

    async def in_chunks():
        yield b"x" * (LARGEST_PAYLOAD + 1)

    for headers in ({}, {"Authorization": f"Bearer {SECRET}x"}, signature(b"another body")):
        assert await deliver(headers=headers) == 401
    assert await deliver(name="nonesuch") == 401
    assert [await deliver(b"x" * (LARGEST_PAYLOAD + 1)), await deliver(in_chunks())] == [413, 413]
    assert not site.rows(TurnRow)
    assert [await deliver() for _ in range(3)] == [202, 202, 429]
    await site.settle()
    await site.advance(61)
    assert await deliver(b"x" * LARGEST_PAYLOAD) == 202


def from_github(body, event, id="72d3162e"):
    return signature(body) | {"X-GitHub-Event": event, "X-GitHub-Delivery": id}


async def test_githubs_ping_starts_no_run_and_its_form_is_read_with_the_events_name(site, hook):
    _, script, deliver = hook
    assert await deliver(b"{}", from_github(b"{}", "ping")) == 200 and not site.rows(TurnRow)
    form = urlencode({"payload": '{"title": "1+1 & más"}'}).encode()
    assert (
        await deliver(form, from_github(form, "issues") | {"Content-Type": "application/x-www-form-urlencoded"}) == 202
    )
    await site.settle()
    assert 'GitHub event: issues\n{"title": "1+1 & más"}' in script.requests[0].transcript


async def test_each_delivery_of_githubs_that_is_refused_is_reported(site, hook):
    desk, _, deliver = hook
    bodies = {"one": b"1", "two": b"2", "three": b"3", "large": b"x" * (LARGEST_PAYLOAD + 1)}
    assert [await deliver(body, from_github(body, "push", id)) for id, body in bodies.items()] == [202, 202, 429, 413]
    await desk.reviews.expect("push delivery three: it was past `max_per_minute`")
    await desk.reviews.expect("push delivery large: it is larger than 256 KB")


async def test_a_flood_of_wrong_signatures_is_logged_in_full_and_posted_in_part(site, hook, caplog):
    desk, _, deliver = hook
    for number in range(ALERTS.count + 2):
        assert await deliver(b"{}", from_github(b"other", "see evil.example", str(number))) == 401
    await site.runtime.settle()
    await site.settle()
    assert len(desk.reviews.replies) == ALERTS.count and "only logged" in desk.reviews.replies[-1].text
    assert caplog.text.count("signature does not match") == ALERTS.count + 2 and "evil" not in caplog.text


async def test_the_bundled_digest_is_reviewed_in_the_inbox_and_posted_in_its_room(site, console):
    site.config["tools"] = {"modules": str(STARTER / "tools.py")}
    site.seeds["digest"] = yaml.safe_load((STARTER / "seeds" / "digest.yaml").read_text())
    site.model.behaviour = lambda request: (
        request.tool_results[0].text if request.tool_results else ToolCall("list_orders", {})
    )
    await console.start()
    site.cli("schedules", "run", "digest", "daily")
    await site.settle()
    assert "coffee grinder" in await console.page("/inbox")
    assert "coffee grinder" not in await console.page("/chat/digest")
    site.cli("approvals", "approve", site.cli("approvals", "list")[0]["id"])
    await site.settle()
    assert "coffee grinder" in await console.page("/chat/digest")


async def test_a_paused_seed_keeps_a_minutes_worth_of_deliveries_and_refuses_more(site, hook):
    desk, script, deliver = hook
    await site.runtime.store.write(pauses.pause, "shop", "operator")
    for status in (202, 202, 503):
        assert await deliver() == status
        await site.advance(61)
    site.cli("resume", "shop")
    await site.settle()
    assert posts(desk.room) == [script.done] * 2 and await deliver() == 202
