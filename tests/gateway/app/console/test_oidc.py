"""Signing in at a real OpenID Connect provider."""

import html
import re

import aiohttp
import pytest
from yarl import URL

from gateway.core.errors import ActionError
from gateway.core.secrets import Secrets
from gateway.features.sign_in import sessions
from gateway.features.sign_in.oidc import actor_of
from gateway.features.sign_in.tables import ConsoleSession
from gateway.ops.doctor.checks import CheckRunner
from gateway.ops.doctor.login import examine_login
from tests.fakes.waiting import PATIENCE
from tests.gateway.app.console.support import REFUND
from tests.gateway.app.console.visiting import cookie_of
from tests.oidc import server


async def start(console, issuer, **client):
    site = console.site
    site.config["people"] = {"ana": "web:user:Ana@Example.com"}
    site.config["reviewers"] = {"finance": {"channels": "web:inbox", "approvers": "web:role:/Finance Team"}}
    site.seeds["shop"]["channels"] = [{"address": "web:shop", "allow": "everyone"}]
    await console.start(login={"issuer": issuer, **server.CLIENT, **client})


async def at_provider(console, email, path="/", **claims):
    """From the sign-in page to the provider's answer. Gives the path back, and the browser's headers."""
    button = re.search(r'href="([^"]+/oidc/login[^"]*)"', (await console.request("GET", path, {})).body)[1]
    begun = await console.request("GET", html.unescape(button).removeprefix(console.url), {})
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        page = await browser.get(URL(begun.headers["Location"], encoded=True))
        account = {"email": email, "email_verified": True, **claims}
        logged_in = await browser.post(page.url, json=account, allow_redirects=False)
        back = await browser.get(logged_in.headers["Location"], allow_redirects=False)
    return back.headers["Location"].removeprefix(console.url), cookie_of(begun)


async def sign_in(console, email, **more):
    return await console.request("GET", *await at_provider(console, email, **more))


async def test_a_listed_person_chats_and_a_member_of_a_group_approves(console, issuer):
    await start(console, issuer)
    site, signed_in = console.site, await sign_in(console, "ANA@example.com", path="/chat/shop/plans?first=0")
    assert signed_in.headers["Location"] == f"{console.url}/chat/shop/plans?first=0"
    ana, ravi = cookie_of(signed_in), cookie_of(await sign_in(console, "ravi@example.com", groups=["/Finance Team"]))
    await console.post("/chat/shop", ana, text=site.director.script(REFUND).tag)

    assert await console.status("GET", "/inbox", ana) == 403
    approve = re.search(r'data-press="([^"]*)"', (await console.request("GET", "/inbox", ravi)).body)[1]
    await console.post("/press", ravi, value=approve)
    assert [context.requester for context in site.ledger.contexts] == ["ana"]
    await site.advance(sessions.SHORT_LIFE)
    assert await console.status("GET", "/", ravi) == 401


async def test_nobody_gets_a_session_without_admission_a_verified_address_and_their_own_attempt(console, issuer):
    await start(console, issuer)
    stranger = await sign_in(console, "zed@example.com", groups=["Sales"])
    unverified = await sign_in(console, "ana@example.com", email_verified=False)
    assert (stranger.status, "not open to web:user:zed@example.com" in stranger.body) == (403, True)
    assert (unverified.status, "not verified" in unverified.body) == (403, True)

    (hers, _), (his, browser) = [await at_provider(console, "ana@example.com") for _ in range(2)]
    assert [await console.status("GET", hers, headers) for headers in ({}, browser)] == [400, 400]
    her_code_in_his_attempt = URL(his).update_query(code=URL(hers).query["code"])
    assert await console.status("GET", str(her_code_in_his_attempt), browser) == 403
    assert not console.site.rows(ConsoleSession)
    assert [await console.status("GET", his, browser) for _ in range(2)] == [303, 403]


async def test_a_wrong_secret_and_a_wrong_issuer_are_named(console, issuer):
    async def doctor():
        return (await examine_login(CheckRunner(Secrets(), PATIENCE), console.site.runtime.project))[-1]

    await start(console, issuer, client_secret="not-the-right-one")
    assert "invalid_client" in (await sign_in(console, "ana@example.com")).body
    assert ((found := await doctor()).status, "/oidc/callback" in found.detail) == ("ok", True)
    await console.restart(login={"issuer": f"{issuer}/realm", **server.CLIENT})
    assert "answered 404" in (await console.request("GET", "/oidc/login", {})).body
    assert (await doctor()).status == "failed"


@pytest.mark.parametrize("email", ["operator", "\u212aim@example.com", "a:role:b@example.com", "", None, ["a@b.c"]])
def test_only_a_plain_address_becomes_an_id(email):
    with pytest.raises(ActionError, match="email address"):
        actor_of({"email": email, "email_verified": True})
