"""From a session's cookie to a visitor, by the settings and the roles of this moment."""

from aiohttp import web
from yarl import URL

from channels.events import User
from gateway.app.console.access import Visitor
from gateway.config.project import OWNER, Project
from gateway.core.addresses import CONSOLE, LOOPBACK
from gateway.core.people import Actor
from gateway.features.sign_in import sessions
from gateway.features.sign_in.tables import ConsoleSession
from gateway.hitl.approvals.approvers import group
from gateway.runtime.identity import identify
from gateway.runtime.runtime import Runtime
from gateway.storage.db.transaction import Tx


class Visitors:
    """The browsers that are signed in. `cookie` is the name of the cookie that holds a session."""

    def __init__(self, runtime: Runtime, cookie: str, token: str, public: URL) -> None:
        self._runtime, self._store, self._token, self._public = runtime, runtime.store, token, public
        self.cookie = cookie

    async def find(self, request: web.Request) -> Visitor | None:
        cookie = request.cookies.get(self.cookie)
        if not (session := await self._store.read(sessions.find, self._token, cookie) if cookie else None):
            return None
        actor = await self._with_present_roles(session.actor)
        found = await self._store.read(_judge, self._runtime.project, session, actor)
        if isinstance(found, Visitor):
            return found
        await self._store.write(sessions.end, session, found)
        return None

    async def sign_in(
        self, request: web.Request, to: str, actor: Actor, how: str, member: bool = False
    ) -> web.Response | None:
        """A redirect `to` that address, or None if nothing admits them. It ends the browser's earlier session."""

        def start(tx: Tx) -> sessions.Cookie | None:
            if cookie := sessions.start(tx, self._runtime.project, self._token, actor, how, member):
                self._end(tx, request, "replaced")
            return cookie

        if not (cookie := await self._store.write(start)):
            return None
        response = redirect(to)
        self.set_cookie(request, response, self.cookie, *cookie)
        return response

    async def sign_out(self, request: web.Request) -> web.Response:
        await self._store.write(self._end, request, "signed out")
        response = redirect("./")
        response.del_cookie(self.cookie)
        return response

    def set_cookie(self, request: web.Request, response: web.Response, name: str, value: str, life: float) -> None:
        # A proxy may rewrite Host, so only loopback without a proxy's header counts as plain HTTP.
        direct = request.url.raw_host in LOOPBACK and "X-Forwarded-Proto" not in request.headers
        secure = self._public.scheme == "https" and not direct
        # With Strict, the browser would hold the cookie back after a link from another site.
        response.set_cookie(name, value, max_age=int(life), httponly=True, samesite="Lax", secure=secure)

    def _end(self, tx: Tx, request: web.Request, why: str) -> None:
        if session := sessions.find(tx, self._token, request.cookies.get(self.cookie, "")):
            sessions.end(tx, session, why)

    async def _with_present_roles(self, actor: Actor) -> Actor:
        """A platform is asked again. A provider's groups are those of the sign-in, so such a session is short."""
        if actor.account == CONSOLE:
            return actor.model_copy(update={"roles": actor.roles & self._runtime.project.roles})
        return await identify(self._runtime, actor.account, User(actor.user, actor.name))


def redirect(to: str) -> web.Response:
    return web.Response(status=303, headers={"Location": to})


def _judge(tx: Tx, project: Project, session: ConsoleSession, actor: Actor) -> Visitor | str:
    """What they may do, or else why their session has to end."""
    if why := sessions.lapse(tx, project, session, actor):
        return why
    is_among, http = project.people.is_among, project.settings.http
    groups = {name: group(tx, project, name) for name in project.settings.reviewers or (OWNER,)}
    handoffs = {id: seed.settings.handoff for id, seed in project.seeds.items()}
    return Visitor(
        actor,
        is_admin=is_among(actor, project.admins),
        is_auditor=is_among(actor, http.auditors if http else ()),
        groups=frozenset(name for name, each in groups.items() if is_among(actor, each.people)),
        staff_of=frozenset(id for id, handoff in handoffs.items() if handoff and is_among(actor, handoff.staff)),
        seeds=project.console_seeds(actor),
    )
