import logging
import re
import zipfile

import pytest

from channels.telegram.webhook import SECRET_HEADER, secret_for
from gateway.app.console.auth import LARGEST_BODY
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import TurnRow
from tests.gateway.app.console.busy import PAGES

TOKEN = "a configured token; ü&0123456789"
CLOSED = [
    *(("GET", path) for path in ("/", "/inbox", "/chat/shop", "/files/a", "/static/live.js", "/nowhere")),
    *(("POST", path) for path in ("/chat/shop", "/press", "/seeds/shop/pause", "/verification")),
    *(("GET", path) for path in (*PAGES, "/turns/a", "/verification", "/waiting")),
]


async def test_only_health_checks_answer_without_the_token(console):
    await console.start()
    await console.site.until(lambda: console.site.service.supervisor.connections["web"].state == "connected")
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer ü"}, {"Cookie": "seedgate=1"}):
        for method, path in CLOSED:
            refused = await console.request(method, f"{path}?token=", headers, json={"text": "hello"})
            assert (refused.status, "Sam" in refused.body) == (401, False)
    assert [(await console.request("GET", path, {})).status for path in ("/healthz", "/readyz")] == [200, 200]
    assert not console.site.rows(TurnRow)


async def test_the_link_is_traded_for_a_cookie_that_outlives_a_restart(console):
    await console.start()
    traded = await console.request("GET", f"/chat/shop?first=3&token={console.token}", {})
    (cookie,) = traded.cookies.values()
    assert (traded.status, traded.headers["Location"]) == (303, "./shop?first=3")
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Lax", "")
    assert console.token not in cookie.value
    await console.restart()
    assert (await console.request("GET", "/inbox", {"Cookie": f"{cookie.key}={cookie.value}"})).status == 200
    assert (await console.request("GET", "/inbox", {"Cookie": f"{cookie.key}=wrong"})).status == 401


async def test_a_configured_token_is_not_in_the_link(console):
    await console.start(token=TOKEN)
    assert console.link == f"{console.url}/"
    assert (await console.request("GET", "/", {}, params={"token": TOKEN})).cookies


async def test_a_generated_token_reaches_neither_the_chat_nor_the_model(console):
    await console.start()
    script = await console.ask(text=f"my link is {console.link}")
    assert console.token not in await console.page("/chat/shop") + script.requests[0].transcript


async def test_a_foreign_host_or_origin_is_refused_despite_the_token(console):
    await console.start(public_url="https://gate.example.org/bots")

    async def status(**headers):
        return (await console.request("POST", "/press", console.bearer | headers, json={"value": ""})).status

    for origin in ("https://other.example.org", "http://gate.example.org", "http://127.0.0.1:1", "null"):
        assert await status(Origin=origin) == 403
    for host in ("other.example.org", "localhost.example.org", "["):
        assert await status(Host=host, Origin=f"http://{host}") in (400, 403)
    assert await status(Origin=console.url) == await status(Host="localhost:9000") == 200
    assert await status(Origin="https://gate.example.org") == await status(Host="gate.example.org") == 200
    assert console.link.startswith("https://gate.example.org/bots/?token=")
    traded = await console.request("GET", f"/?token={console.token}", {"Host": "gate.example.org"})
    assert [cookie["secure"] for cookie in traded.cookies.values()] == [True]


async def test_an_oversized_body_is_refused_with_or_without_a_length(console):
    async def chunks():
        yield b"x" * (LARGEST_BODY + 1)

    await console.start()
    for path in ("/chat/shop", "/platforms/web"):
        assert (await console.request("POST", path, data=chunks())).status == 413
    assert (await console.request("GET", "/healthz", {"Content-Length": str(LARGEST_BODY + 1)})).status == 413


async def test_pages_load_nothing_foreign_and_hold_no_script(console):
    await console.start()
    for path in ("/chat/shop", "/inbox"):
        page = await console.request("GET", path)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert not re.search(r"<script(?![^>]* src=)|https?://| style=", page.body)


async def test_a_signed_delivery_needs_no_token(console, caplog):
    caplog.set_level(logging.INFO)
    telegram = await console.site.connect("telegram")
    console.site.config["accounts"]["telegram"] = {**telegram.settings, "delivery": "webhook"}
    await console.start(connected=(), public_url="https://gate.example.org")
    assert "https://gate.example.org/platforms/telegram" in caplog.text

    async def status(account, secret):
        return (await console.request("POST", f"/platforms/{account}", {SECRET_HEADER.title(): secret}, json={})).status

    secret = secret_for(telegram.settings["token"])
    assert [await status("telegram", secret), await status("telegram", "x"), await status("x", secret)] == [
        200,
        401,
        404,
    ]
    supervisor = console.site.service.supervisor
    held, supervisor.connections = supervisor.connections, {}
    assert await status("telegram", secret) == 503
    supervisor.connections = held
    telegram.violations.clear()


async def test_a_database_that_is_down_is_said_so(console, monkeypatch):
    def down(*_, **__):
        raise StoreDown("the disk is full")

    await console.start()
    with monkeypatch.context() as patched:
        patched.setattr(console.site.runtime.store, "read_now", down)
        statuses = [(await console.request("GET", path)).status for path in ("/inbox", "/readyz", "/healthz")]
    assert statuses == [503, 503, 200]


@pytest.mark.parametrize(
    ("http", "headers", "status"),
    [
        ({}, {}, 200),
        ({}, {"Host": "other.example"}, 403),
        ({}, {"X-Forwarded-For": "192.0.2.1"}, 401),
        ({"public_url": "https://gate.example.org"}, {}, 401),
        ({"host": "0.0.0.0"}, {}, 401),
    ],
)
async def test_metrics_are_open_on_loopback_alone(console, http, headers, status):
    await console.start(**http)
    assert (await console.request("GET", "/metrics", headers)).status == status
    assert (await console.request("GET", "/metrics")).status == 200


async def test_a_backup_does_not_hold_the_token(console):
    await console.start()
    console.site.cli("backup", str(file := console.site.folder / "monday.backup"))
    with zipfile.ZipFile(file) as backup:
        assert not [name for name in backup.namelist() if console.token.encode() in backup.read(name)]
