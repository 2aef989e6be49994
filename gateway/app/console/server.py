"""The HTTP port."""

import contextlib
import errno
import logging
import socket
from collections.abc import AsyncIterator

from aiohttp import web
from aiohttp.typedefs import Handler

from gateway.app.api import errors
from gateway.app.api.routes import Api
from gateway.app.console.access import Audience, add_routes, open_to
from gateway.app.console.auth import LARGEST_BODY, Authenticator, add_headers, console_token
from gateway.app.console.chat.routes import ChatRoutes
from gateway.app.console.connections import Connections
from gateway.app.console.edit_routes import EditRoutes
from gateway.app.console.live import Streams
from gateway.app.console.pages import Pages
from gateway.app.console.public_routes import PublicRoutes
from gateway.app.console.reports.routes import Reports
from gateway.app.console.sign_in import LinkSignIn, ProviderSignIn
from gateway.app.service import Service
from gateway.config.gateway_file import Http
from gateway.core.errors import ActionError
from gateway.runtime.link_addresses import url_of
from gateway.storage.db.database import StoreDown

log = logging.getLogger(__name__)


def take_port(http: Http) -> socket.socket:
    """Apart from serving, so that a busy port shows before a model is downloaded."""
    try:
        return socket.create_server(
            (http.host, http.port), family=socket.AF_INET6 if ":" in http.host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ActionError(
                f"Port {http.port} is in use, perhaps by another `seedgate run`. Stop that, "
                "or set another `http: {port: NUMBER}` in gateway.yaml. With no such file, run `seedgate init` first."
            ) from None
        cause = str(error.strerror).partition(" (while")[0]
        raise ActionError(
            f"Cannot listen on {http.host}:{http.port}: {cause}. Change `http` in gateway.yaml."
        ) from None


@contextlib.asynccontextmanager
async def serving(service: Service, http: Http, port: socket.socket) -> AsyncIterator[str]:
    """Gives the console's link. It carries the token only if that was generated."""
    runtime = service.runtime
    token = console_token(http, runtime)
    runtime.port = port.getsockname()[1]
    base = url_of(http, runtime.port)
    # An access log would hold the token of every link that was opened.
    grace = runtime.clock.timeouts.requests_at_shutdown
    runner = web.AppRunner(application(service, http, token, base), access_log=None, shutdown_timeout=grace)
    await runner.setup()
    try:
        await web.SockSite(runner, port).start()
        for name, account in runtime.project.accounts.items():
            if account.settings.needs_http:
                log.info("%s takes deliveries at %s/platforms/%s", name, base, name)
        yield f"{base}/" if http.token else f"{base}/?token={token}"
    finally:
        await runner.cleanup()


def application(service: Service, http: Http, token: str, url: str) -> web.Application:
    app = web.Application(client_max_size=LARGEST_BODY)
    streams = Streams(service.runtime.store, service.runtime.clock.timeouts.stream_poll)
    add_routes(app, PublicRoutes(service).routes())
    add_routes(app, open_to(Audience.PROGRAMS, *Api(service, http).routes()))
    add_routes(app, Pages(service.runtime, streams).routes())
    add_routes(app, ChatRoutes(service.runtime, streams).routes())
    add_routes(app, EditRoutes(service.runtime, streams).routes())
    add_routes(app, Connections(service.runtime).routes())
    reports = Reports(service.runtime)
    add_routes(app, reports.routes())
    authenticator = Authenticator(service.runtime, http, token, url)
    add_routes(app, LinkSignIn(service.runtime, authenticator.visitors).routes())
    if http.login:
        add_routes(app, ProviderSignIn(service.runtime, authenticator.visitors, http.login, url, token).routes())
    app.middlewares.extend((errors.as_json, _while_store_is_down, authenticator.admit, reports.wrong_address))
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(streams.close)
    return app


@web.middleware
async def _while_store_is_down(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except StoreDown:
        raise web.HTTPServiceUnavailable(text="The database cannot be used just now. Try again soon.") from None
