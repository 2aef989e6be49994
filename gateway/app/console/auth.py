"""Who gets in, and the console's token. Each route is closed to all but its audience."""

import asyncio
import hashlib
import hmac
import secrets
from urllib.parse import urlencode

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from gateway.app.console.access import IDENTIFY, TOKEN_HOLDER, VISITOR, Audience, Visitor, audience_of
from gateway.app.console.params import root_of
from gateway.app.console.templating import draw
from gateway.app.console.visitors import Visitors
from gateway.config.gateway_file import Http
from gateway.core.addresses import LOOPBACK
from gateway.core.people import OPERATOR
from gateway.runtime.runtime import Runtime

LARGEST_BODY = 1024 * 1024
READ_WITHIN = 10
UPLOAD_ROUTE = "upload"  # the name of the one route with a larger limit, which its handler applies

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")
_POLICY = "Content-Security-Policy"
_NOTHING = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
_HEADERS = {
    _POLICY: f"{_NOTHING}; form-action 'self'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def read_body(request: web.Request, largest: int, within: int = READ_WITHIN) -> bytes:
    if (size := request.content_length or 0) > largest:
        raise web.HTTPRequestEntityTooLarge(largest, size)
    try:
        async with asyncio.timeout(within):
            return await request.clone(client_max_size=largest).read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"Send the whole payload within {within} seconds.\n") from None


def has_bearer(request: web.Request, secret: str) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and is_same(token.strip(), secret)


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    """The signature is `sha256=` and the body's HMAC in hexadecimal, as GitHub sends it."""
    return is_same(signature.strip().lower(), f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}")


def is_same(given: str, expected: str) -> bool:
    """Digests are compared, so not even the length shows in the time taken."""
    return hmac.compare_digest(*(hashlib.sha256(text.encode(errors="replace")).digest() for text in (given, expected)))


def console_token(http: Http, runtime: Runtime) -> str:
    """The configured one, or else one that outlives a restart. From now on it is masked."""
    token = http.token.get_secret_value() if http.token else runtime.keys.console_token
    runtime.secrets.add([token])
    return token


class Authenticator:
    """The check before every route: the console's own address, then who is asking, then whether they may."""

    def __init__(self, runtime: Runtime, http: Http, token: str, url: str) -> None:
        self._runtime, self._http, self._token, self._url = runtime, http, token, url
        self._public = URL(http.public_url or "")
        self._hosts = {*LOOPBACK, http.host.lower(), self._public.raw_host} - {None}
        # Browsers share cookies between the ports of a host, so each gateway's has a name of its own.
        self.visitors = Visitors(runtime, f"seedgate-{derived(token, 'name')[:8]}", token, self._public)

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if (size := request.content_length or 0) > LARGEST_BODY and request.match_info.route.name != UPLOAD_ROUTE:
            raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, size)
        if (audience := audience_of(request)) is Audience.PROGRAMS:
            return await handler(request)
        if not self._is_own_host(request) or not self._is_own_origin(request):
            raise web.HTTPForbidden(text="This is not the console's address. If it should be, set `http.public_url`.")
        if audience is Audience.MONITORS and self._is_monitor(request):
            return await handler(request)
        if request.method == "GET" and self._has_token_in_address(request):
            return await self._trade_for_cookie(request)
        if not (visitor := await self._identify(request)):
            return await handler(request) if audience is Audience.ANYONE else self._sign_in_page(request)
        request[VISITOR] = visitor
        request[IDENTIFY] = lambda: self._identify(request)
        if not visitor.is_in(audience):
            return _closed_to(visitor, self._runtime.project.people.label(visitor.actor), request)
        return await handler(request)

    async def _identify(self, request: web.Request) -> Visitor | None:
        if has_bearer(request, self._token) or self._has_token_in_address(request):
            return TOKEN_HOLDER
        return await self.visitors.find(request)

    def _has_token_in_address(self, request: web.Request) -> bool:
        return is_same(request.query.get("token", "").strip(), self._token.strip())

    def _is_monitor(self, request: web.Request) -> bool:
        http, proxied = self._http, any(name in request.headers for name in _PROXY_HEADERS)
        if http.host.lower() in LOOPBACK and not http.public_url and not proxied:
            return True
        return any(key.metrics and has_bearer(request, key.key.get_secret_value()) for key in http.keys.values())

    def _is_own_host(self, request: web.Request) -> bool:
        """Another site's name may have been pointed at this machine."""
        try:
            host = URL(f"//{request.host}").raw_host
        except ValueError:
            return False
        return host in self._hosts or host == request.get_extra_info("sockname", ("",))[0]

    def _is_own_origin(self, request: web.Request) -> bool:
        origin = request.headers.get("Origin")
        return origin in (None, f"http://{request.host}") or (
            self._public.absolute and origin == str(self._public.origin())
        )

    async def _trade_for_cookie(self, request: web.Request) -> web.Response:
        """The address is relative, so it works under a proxy's prefix and cannot lead to another site."""
        rest = request.rel_url.without_query_params("token")
        address = f"./{rest.raw_name}?{rest.raw_query_string}".removesuffix("?")
        response = await self.visitors.sign_in(request, address, OPERATOR, "token")
        return self._sign_in_page(request) if response is None else response

    def _sign_in_page(self, request: web.Request) -> web.Response:
        provider = None
        if login := self._http.login:
            then = str(request.rel_url.without_query_params("token")) if request.method == "GET" else "/"
            address = f"{self._url}/oidc/login?{urlencode({'then': then})}"
            provider = {"host": URL(login.issuer).host, "address": address}
        tried, has_chat = "token" in request.query, bool(self._runtime.project.accounts)
        response = standalone_page("locked.html", 401, tried=tried, provider=provider, has_chat=has_chat)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _closed_to(visitor: Visitor, name: str, request: web.Request) -> web.Response:
    status, why = 403, f"You are signed in as {name}, and this part of the console is not open to you."
    if visitor.actor.unknown_roles:
        status, why = 503, "Your roles could not be looked up just now. Try again in a minute."
    if request.method == "POST":  # a script shows the answer as it is
        return web.Response(status=status, text=why)
    return standalone_page("refused.html", status, heading="Not open to you", why=why, root=root_of(request))


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def standalone_page(template: str, status: int = 200, form_action: str = "'self'", **values: object) -> web.Response:
    """For a template that extends standalone.html. `form_action` is where its form may lead, redirects included."""
    nonce = secrets.token_urlsafe()
    headers = {_POLICY: f"{_NOTHING}; form-action {form_action}; style-src 'nonce-{nonce}'"}
    page = draw(template, nonce=nonce, **values)
    return web.Response(status=status, text=page, content_type="text/html", headers=headers)


def derived(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), f"seedgate console {purpose}".encode(), "sha256").hexdigest()
