import json
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import ValidationError

from channels.events import Attachment
from channels.failures import Refused, Unauthorized, Unavailable
from channels.slack import PLATFORM, SlackSettings
from channels.slack.api import Api
from channels.slack.errors import failure
from channels.slack.files import download, may_see_token
from channels.slack.inbound import read_file


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (200, {"error": "token_revoked"}, Unauthorized, "xoxb-"),
        (200, {"error": "not_in_channel"}, Refused, "/invite"),
        (200, {"error": "missing_scope", "needed": "files:write"}, Refused, "files:write"),
        (200, {"error": "fatal_error"}, Unavailable, "fatal_error"),
        (502, {}, Unavailable, "502"),
    ],
)
def test_errors_are_sorted_and_name_the_cause(status, body, kind, words):
    error = failure(status, body, {})
    assert isinstance(error, kind) and words in str(error)


def test_a_rate_limit_says_how_long_to_wait():
    assert failure(429, {"error": "ratelimited"}, {"Retry-After": "7"}).retry_after == 7


@pytest.fixture
async def serve(monkeypatch):
    """Makes an `Api` whose every request gets one fixed response."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    response = {}

    async def respond(request):
        return web.Response(**response)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", respond)
    async with TestServer(app) as server:
        api = Api("xoxb-secret", str(server.make_url("/api/")))
        yield lambda **fixed: response.update(fixed) or api
        await api.close()


@pytest.mark.parametrize("status", [200, 502])
@pytest.mark.parametrize("content_type", ["text/plain", "text/html", "application/json"])
async def test_a_page_from_a_proxy_is_an_outage(serve, status, content_type):
    with pytest.raises(Unavailable) as raised:
        await serve(status=status, text="Bad gateway", content_type=content_type).sign_in()
    assert "xoxb-secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("content_type", "limit", "words"), [("text/html", 99, "files:read"), ("text/plain", 3, "larger")]
)
async def test_a_login_page_or_a_large_file_is_refused(serve, content_type, limit, words):
    api = serve(text="Sign in", content_type=content_type)
    with pytest.raises(Refused, match=words):
        await download(api, Attachment(f"{api.web.base_url}file", "a.txt", "text/plain"), limit)


async def test_a_file_that_a_shared_channel_names_only_by_id_is_looked_up(serve):
    described = {"id": "F1", "name": "a.json", "url_private": f"{serve().web.base_url}file"}
    answer = json.dumps({"ok": True, "file": described})  # it is the file's content too
    withheld = read_file({"id": "F1", "mode": "file_access", "file_access": "check_file_info"})
    assert await download(serve(text=answer, content_type="application/json"), withheld, 999) == answer.encode()


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("https://files.slack.com/a", True),
        ("https://proxy.example/files/a", True),
        ("http://files.slack.com/a", False),
        ("https://notslack.com/a", False),
        ("https://files.slack.com@drive.example/a", False),
        ("https://proxy.example:8443/a", False),
        ("", False),
    ],
)
def test_who_may_see_the_token(address, allowed):
    assert may_see_token(address, "https://proxy.example/api/") is allowed


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "add app_token"),
        ({"app_token": "a", "signing_secret": "s"}, "only for webhooks"),
        ({"delivery": "webhook"}, "needs signing_secret"),
        ({"delivery": "webhook", "signing_secret": "s", "app_token": "a"}, "only for Socket Mode"),
    ],
)
def test_each_delivery_takes_its_own_secret(keys, words):
    with pytest.raises(ValidationError, match=words):
        SlackSettings(token="t", **keys)


@pytest.mark.parametrize(
    ("token", "app_token", "words"),
    [("xapp-1", "xoxb-1", "belongs in app_token"), ("xoxb-1", "xoxb-1", "belongs in token")],
)
def test_a_token_in_the_wrong_setting_is_refused(token, app_token, words):
    with pytest.raises(ValidationError, match=words):
        SlackSettings(token=token, app_token=app_token)


def test_only_a_webhook_needs_the_http_port():
    assert SlackSettings(token="t", delivery="webhook", signing_secret="s").needs_http
    assert not SlackSettings(token="t", app_token="a").needs_http


def test_ids_are_told_from_names():
    candidates = ["C01", "U0ANA", "S012", "1700000000.000100", "#general", "general", "@ana"]
    assert [text for text in candidates if re.fullmatch(PLATFORM.id_pattern, text)] == candidates[:4]
