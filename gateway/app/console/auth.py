"""Who gets in, and the console's token. Each route is closed to all but its audience."""

import asyncio
import hashlib
import hmac
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from gateway.app.console.access import TOKEN_HOLDER, VISITOR, Audience, audience_of
from gateway.app.console.templating import draw
from gateway.config.gateway_file import Http
from gateway.runtime.runtime import Runtime

LARGEST_BODY = 1024 * 1024
READ_WITHIN = 10
COOKIE_LIFE = 30 * 24 * 3600
LOOPBACK = ("localhost", "127.0.0.1", "::1")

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


async def read_body(request: web.Request, largest: int) -> bytes:
    if (size := request.content_length or 0) > largest:
        raise web.HTTPRequestEntityTooLarge(largest, size)
    try:
        async with asyncio.timeout(READ_WITHIN):
            return await request.clone(client_max_size=largest).read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"Send the whole payload within {READ_WITHIN} seconds.\n") from None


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
    def __init__(self, http: Http, token: str) -> None:
        self._token, self._is_local = token, http.host.lower() in LOOPBACK and not http.public_url
        self._public = URL(http.public_url or "")
        self._hosts = {*LOOPBACK, http.host.lower(), self._public.raw_host} - {None}
        # Browsers share cookies between the ports of a host, so each gateway's has a name of its own.
        self._cookie_name, self._cookie = f"seedgate-{_derived(token, 'name')[:8]}", _derived(token, "cookie")

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if (size := request.content_length or 0) > LARGEST_BODY:
            raise web.HTTPRequestEntityTooLarge(LARGEST_BODY, size)
        if (audience := audience_of(request)) is Audience.PROGRAMS:
            return await handler(request)
        if not self._is_own_host(request) or not self._is_own_origin(request):
            raise web.HTTPForbidden(text="This is not the console's address. If it should be, set `http.public_url`.")
        proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if audience is Audience.MONITORS and self._is_local and not proxied:
            return await handler(request)
        in_address = is_same(request.query.get("token", ""), self._token)
        if in_address and request.method == "GET":
            return self._trade_for_cookie(request)
        if in_address or self._has_credentials(request):
            request[VISITOR] = TOKEN_HOLDER
        elif audience is not Audience.ANYONE:
            return _locked(tried="token" in request.query)
        return await handler(request)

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

    def _has_credentials(self, request: web.Request) -> bool:
        return has_bearer(request, self._token) or is_same(request.cookies.get(self._cookie_name, ""), self._cookie)

    def _trade_for_cookie(self, request: web.Request) -> web.Response:
        """The address is relative, so it works under a proxy's prefix and cannot lead to another site."""
        rest = request.rel_url.without_query_params("token")
        address = f"./{rest.raw_name}?{rest.raw_query_string}".removesuffix("?")
        response = web.Response(status=303, headers={"Location": address})
        # A proxy may rewrite Host, so only loopback without a proxy's header counts as plain HTTP.
        direct = request.url.raw_host in LOOPBACK and "X-Forwarded-Proto" not in request.headers
        secure = self._public.scheme == "https" and not direct
        # With Strict, the browser would hold the cookie back after a link from another site.
        response.set_cookie(
            self._cookie_name, self._cookie, max_age=COOKIE_LIFE, httponly=True, samesite="Lax", secure=secure
        )
        return response


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def standalone_page(template: str, status: int = 200, form_action: str = "'self'", **values: object) -> web.Response:
    """For a template that extends standalone.html. `form_action` is where its form may lead, redirects included."""
    nonce = secrets.token_urlsafe()
    headers = {_POLICY: f"{_NOTHING}; form-action {form_action}; style-src 'nonce-{nonce}'"}
    page = draw(template, nonce=nonce, **values)
    return web.Response(status=status, text=page, content_type="text/html", headers=headers)


def _locked(tried: bool) -> web.Response:
    response = standalone_page("locked.html", 401, tried=tried)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _derived(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), f"seedgate console {purpose}".encode(), "sha256").hexdigest()
