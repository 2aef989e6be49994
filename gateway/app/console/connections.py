"""The pages on which a person connects their own account at an MCP server. The OAuth code is imported on first use."""

import hashlib
import secrets

from aiohttp import web
from yarl import URL

from gateway.app.console.access import Audience, open_to, optional_visitor
from gateway.app.console.auth import standalone_page
from gateway.core.people import Actor
from gateway.features.mcp import accounts, sign_ins
from gateway.features.sign_in import links
from gateway.hitl.alerts import alert
from gateway.hitl.approvals.kinds.personal import SignIn, SignInTerms
from gateway.runtime.link_addresses import console_url
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.keys import Keys
from gateway.storage.db.tables import Approval

_ASK_AGAIN = "Press “New link” in the chat, or ask the assistant again."


class Connections:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._store = runtime, runtime.store

    def routes(self) -> list[web.AbstractRouteDef]:
        link = f"/{sign_ins.PURPOSE}/{{token}}"
        callback = web.get("/oauth/{issuer}/callback", self._finish, allow_head=False)
        return open_to(Audience.ANYONE, web.get(link, self._show), web.post(link, self._start), callback)

    async def _show(self, request: web.Request) -> web.Response:
        """It uses nothing up, since chats fetch links for their previews."""
        if isinstance(waiting := await self._behind_link(request), web.Response):
            return waiting
        project, service = self._runtime.project, SignInTerms.of(waiting).service
        return standalone_page(
            "connect.html",
            heading=f"Connect {service}",
            person=project.people.label(waiting.request.requester),
            service=service,
            host=URL(project.settings.tools.mcp[service].url or "").host,
        )

    async def _start(self, request: web.Request) -> web.Response:
        if isinstance(waiting := await self._behind_link(request), web.Response):
            return waiting
        from mcp.client.oauth import OAuthError, OAuthUnavailableError

        from gateway.features.mcp.oauth import Account, cause_of

        runtime, terms, base = self._runtime, SignInTerms.of(waiting), console_url(self._runtime)
        browser = f"{waiting.id}.{secrets.token_hex(16)}"
        try:
            account = Account.of(runtime.services, terms.service, await self._owner(waiting), base)
            started = await account.start(browser, terms.challenge)
        except OAuthUnavailableError:
            return _notice(f"{terms.service} cannot be reached", "Your link still works. Try it again soon.", 503)
        except OAuthError as error:
            cause = runtime.secrets.mask(f"Nobody can sign in to the MCP server `{terms.service}`: {cause_of(error)}.")
            await self._store.write(alert, runtime.project, cause)
            await self._store.write(sign_ins.fail, runtime.project, waiting)
            return _notice(
                f"{terms.service} cannot be connected", "It is not set up right. The team has been told.", 502
            )
        if not await self._store.write(links.use, *self._link_terms(request)):
            return _used_up()
        host = URL(started.url).host
        response = standalone_page("connect.html", heading=f"Connect {terms.service}", onward=started.url, host=host)
        response.headers["Refresh"] = f"0; url={started.url}"  # a form may not be redirected to another site
        secure = (base or "").startswith("https:")
        life = int(SignIn.timeout)
        response.set_cookie(_cookie(started.state), browser, max_age=life, httponly=True, samesite="Lax", secure=secure)
        return response

    async def _finish(self, request: web.Request) -> web.Response:
        cookie = _cookie(request.query.get("state", ""))
        if not (browser := request.cookies.get(cookie)):
            why = "It is over already, or it began in another browser, and only that one can finish."
            return _notice("No sign-in is under way here", f"{why} The chat shows how it stands.", 403)
        if isinstance(waiting := await self._waiting(request, browser.partition(".")[0]), web.Response):
            return waiting
        from mcp.client.oauth import OAuthError

        from gateway.features.mcp.oauth import Account, cause_of

        runtime, service, base = self._runtime, SignInTerms.of(waiting).service, console_url(self._runtime)
        try:
            account = Account.of(runtime.services, service, await self._owner(waiting), base)
            await account.finish(browser, f"{base}{request.raw_path}")
        except OAuthError as error:
            if error.reason != "access_denied":
                return _notice("Nothing was connected", runtime.secrets.mask(f"{cause_of(error)}. {_ASK_AGAIN}"), 400)
            await self._store.write(sign_ins.decline, runtime.project, waiting)
            return _notice("Nothing was connected", f"Access to {service} was not granted. You can close this page.")
        if not await self._store.write(sign_ins.complete, runtime.project, waiting, waiting.request.requester):
            return _used_up()
        response = _notice(f"{service} is connected", "You can close this page. The assistant goes on in the chat.")
        response.del_cookie(cookie)
        return response

    def _link_terms(self, request: web.Request) -> tuple[Keys, str, str, Actor | None]:
        visitor = optional_visitor(request)
        return self._runtime.keys, sign_ins.PURPOSE, request.match_info["token"], visitor.actor if visitor else None

    async def _behind_link(self, request: web.Request) -> Approval | web.Response:
        link = await self._store.read(links.find, *self._link_terms(request))
        return await self._waiting(request, link.about["request"]) if link else _used_up()

    async def _waiting(self, request: web.Request, id: str) -> Approval | web.Response:
        """The open sign-in, if this browser may go on with it. Else the page that says why not."""
        project, visitor = self._runtime.project, optional_visitor(request)
        if not (waiting := await self._store.read(sign_ins.open_request, project, id)):
            return _used_up()
        if visitor and project.people.key(visitor.actor.id) != project.people.key(waiting.person):
            advice = "If the link is yours, sign out of the console first, or open it in a private window."
            who = project.people.name(visitor.actor)
            return _notice("This link is for someone else", f"This browser is signed in as {who}. {advice}", 403)
        return waiting

    async def _owner(self, waiting: Approval) -> str:
        service, person = SignInTerms.of(waiting).service, waiting.request.requester
        return await self._store.read(accounts.owner_for, self._runtime.project, service, person)


def _cookie(state: str) -> str:
    """One for each sign-in, since a browser may have several under way."""
    return f"seedgate-connect-{hashlib.sha256(state.encode(errors='replace')).hexdigest()[:12]}"


def _notice(heading: str, text: str, status: int = 200) -> web.Response:
    return standalone_page("connect.html", status, heading=heading, text=text)


def _used_up() -> web.Response:
    return _notice("This link no longer works", f"It has been used, or its request is over. {_ASK_AGAIN}", 410)
