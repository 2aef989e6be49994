"""The ways in and out: a link from `/login`, the provider of `http.login`, and signing out."""

import secrets
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from aiohttp import web

from gateway.app.console.access import Audience, open_to
from gateway.app.console.auth import derived, is_same, standalone_page
from gateway.app.console.params import root_of
from gateway.app.console.visitors import Visitors, redirect
from gateway.config.gateway_file import Login
from gateway.core.errors import ActionError
from gateway.core.secrets import storable
from gateway.core.text import ellipsized
from gateway.features.sign_in import links
from gateway.pipeline.inbound.login import MEMBER, PURPOSE
from gateway.runtime.runtime import Runtime

if TYPE_CHECKING:
    from gateway.features.sign_in.oidc import Attempt, Provider

ATTEMPT_LIFE = 600
LONGEST_ADDRESS = 1000  # it has to fit in a cookie


class LinkSignIn:
    def __init__(self, runtime: Runtime, visitors: Visitors) -> None:
        self._runtime, self._visitors = runtime, visitors

    def routes(self) -> list[web.AbstractRouteDef]:
        return open_to(
            Audience.ANYONE,
            web.get(f"/{PURPOSE}/{{token}}", self._ask),
            web.post(f"/{PURPOSE}/{{token}}", self._use),
            web.post("/logout", self._visitors.sign_out),
        )

    async def _ask(self, request: web.Request) -> web.Response:
        """A chat's preview, or a mail filter, may fetch the link. So a GET changes nothing."""
        runtime, token = self._runtime, storable(request.match_info["token"])
        if not (link := await runtime.store.read(links.find, runtime.keys, PURPOSE, token)):
            return _spent(request)
        return standalone_page("login.html", name=runtime.project.people.name(link.actor), id=link.person)

    async def _use(self, request: web.Request) -> web.Response:
        runtime, token = self._runtime, storable(request.match_info["token"])
        if not (link := await runtime.store.write(links.use, runtime.keys, PURPOSE, token)):
            return _spent(request)
        signed_in = await self._visitors.sign_in(request, root_of(request), link.actor, "link", MEMBER in link.about)
        return _not_admitted(request, link.person) if signed_in is None else signed_in


class ProviderSignIn:
    """The routes of `http.login`. An attempt is a cookie, so a stranger cannot make the gateway store anything."""

    def __init__(self, runtime: Runtime, visitors: Visitors, login: Login, url: str, token: str) -> None:
        self._runtime, self._visitors, self._login, self._url, self._token = runtime, visitors, login, url, token
        self._cookie = f"{visitors.cookie}-attempt"

    def routes(self) -> list[web.AbstractRouteDef]:
        return open_to(Audience.ANYONE, web.get("/oidc/login", self._begin), web.get("/oidc/callback", self._finish))

    @cached_property
    def _provider(self) -> "Provider":
        from gateway.features.sign_in.oidc import Provider

        return Provider(self._login, self._url)

    def _attempt(self, seed: str) -> "Attempt":
        from gateway.features.sign_in.oidc import Attempt

        return Attempt(*(derived(self._token, f"{name} {seed}") for name in Attempt._fields))

    async def _begin(self, request: web.Request) -> web.Response:
        seed, then = secrets.token_hex(16), quote(storable(request.query.get("then", "")), safe="")
        try:
            response = redirect(await self._provider.authorization_url(self._attempt(seed)))
        except ActionError as error:
            return _refused(request, 502, self._runtime.secrets.mask(str(error)))
        attempt = f"{seed}.{then if len(then) <= LONGEST_ADDRESS else ''}"
        self._visitors.set_cookie(request, response, self._cookie, attempt, ATTEMPT_LIFE)
        return response

    async def _finish(self, request: web.Request) -> web.Response:
        seed, _, then = storable(request.cookies.get(self._cookie, "")).partition(".")
        attempt, query = self._attempt(seed), request.query
        if not (seed and is_same(query.get("state", ""), attempt.state)):
            return _refused(request, 400, "This sign-in did not begin in this browser, or took too long.")
        if "code" not in query:
            cause = ellipsized(storable(query.get("error_description") or query.get("error") or "no reason given"), 200)
            return _refused(request, 403, f"The provider did not sign you in: {cause}")
        try:
            actor = await self._provider.identify(attempt, storable(query["code"]))
        except ActionError as error:
            return _refused(request, 403, self._runtime.secrets.mask(str(error)))
        page = f"{self._url}/{quote(unquote(then).lstrip('/'), safe='/?&=%+')}"
        if (response := await self._visitors.sign_in(request, page, actor, "provider")) is None:
            response = _not_admitted(request, actor.id)
        response.del_cookie(self._cookie)
        return response


def _refused(request: web.Request, status: int, why: str) -> web.Response:
    return standalone_page("refused.html", status, heading="You were not signed in", why=why, root=root_of(request))


def _spent(request: web.Request) -> web.Response:
    return _refused(request, 410, "This link has been used, or has expired. Send the bot /login for a new one.")


def _not_admitted(request: web.Request, person: str) -> web.Response:
    return _refused(request, 403, f"This console is not open to {person}. Ask its operator to list that under people.")
