"""Who is asking, and who may use each route. A route that `open_to` does not list is for admins alone."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from aiohttp import hdrs, web

from gateway.core.people import OPERATOR, Actor


class Audience(Enum):
    """Who may use a route. Admins may use all."""

    PROGRAMS = auto()  # the handler checks its own key or signature, if it needs one
    ANYONE = auto()  # any browser at the console's own address, signed in or not
    SIGNED_IN = auto()  # the handler shows each visitor only what is theirs
    APPROVERS = auto()
    AUDITORS = auto()  # the handler shows people's text to admins alone
    MONITORS = auto()  # auditors, a key with `metrics`, and this machine while no other can reach the port
    ADMINS = auto()


@dataclass(frozen=True)
class Visitor:
    """Someone who has signed in, and what they may do at this moment.

    They decide the requests of the reviewer `groups`, and the hand-offs of the seeds in `staff_of`. They may chat with
    `seeds`. An admin is limited by none of these, so ask `may_chat` and `has_inbox`.
    """

    actor: Actor
    is_admin: bool = False
    is_auditor: bool = False
    groups: frozenset[str] = frozenset()
    staff_of: frozenset[str] = frozenset()
    seeds: frozenset[str] = frozenset()

    @property
    def has_inbox(self) -> bool:
        return self.is_admin or bool(self.groups or self.staff_of)

    def is_in(self, audience: Audience) -> bool:
        limited = {
            Audience.APPROVERS: self.has_inbox,
            Audience.AUDITORS: self.is_auditor,
            Audience.MONITORS: self.is_auditor,
            Audience.ADMINS: False,
        }
        return self.is_admin or limited.get(audience, True)

    def may_chat(self, seed: str) -> bool:
        return self.is_admin or seed in self.seeds


TOKEN_HOLDER = Visitor(OPERATOR, is_admin=True)
VISITOR = web.RequestKey("visitor", Visitor)
IDENTIFY: web.RequestKey[Callable[[], Awaitable[Visitor | None]]] = web.RequestKey("identify")


def visitor_of(request: web.Request) -> Visitor:
    return request[VISITOR]


def optional_visitor(request: web.Request) -> Visitor | None:
    """For a route that is open to anyone."""
    return request.get(VISITOR)


async def still_holds(request: web.Request) -> bool:
    """For a request that stays open: whether its visitor is signed in still, with the same rights."""
    return await request[IDENTIFY]() == request[VISITOR]


@dataclass(frozen=True)
class _OpenRoute(web.AbstractRouteDef):
    route: web.AbstractRouteDef
    audience: Audience

    def register(self, router: web.UrlDispatcher) -> list[web.AbstractRoute]:
        return self.route.register(router)


def open_to(audience: Audience, *routes: web.AbstractRouteDef) -> list[web.AbstractRouteDef]:
    return [_OpenRoute(route, audience) for route in routes]


AUDIENCES = web.AppKey("audiences", dict[web.AbstractRoute, Audience])


def add_routes(app: web.Application, routes: Iterable[web.AbstractRouteDef]) -> None:
    audiences = app.setdefault(AUDIENCES, {})
    for listed in routes:
        for route in app.add_routes([listed]):
            # aiohttp adds a HEAD beside each GET, and does not return it.
            heads = [each for each in route.resource or () if (route.method, each.method) == _GET_AND_HEAD]
            if isinstance(listed, _OpenRoute):
                audiences |= dict.fromkeys((route, *heads), listed.audience)


_GET_AND_HEAD = (hdrs.METH_GET, hdrs.METH_HEAD)


def audience_of(request: web.Request) -> Audience:
    """Whoever is signed in may learn that an address leads nowhere."""
    if request.match_info.http_exception:
        return Audience.SIGNED_IN
    return request.app[AUDIENCES].get(request.match_info.route, Audience.ADMINS)
