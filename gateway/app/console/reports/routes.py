"""The reports' addresses, and the buttons on them."""

import asyncio
import copy
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from gateway.app.console import views
from gateway.app.console.access import Audience, open_to, optional_visitor, visitor_of
from gateway.app.console.params import read, root_of, seed_of
from gateway.app.console.reports import audit_search, lists, turn_search, turns, usage
from gateway.app.console.reports.filters import report_templates
from gateway.app.console.reports.overview import overview, profile
from gateway.app.console.reports.turns import trace
from gateway.app.console.reports.verification import Verification
from gateway.core.errors import ActionError
from gateway.core.secrets import storable
from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.tables import Schedule
from gateway.features.registry import hooks
from gateway.runtime.outbox import messages
from gateway.runtime.runtime import Runtime
from gateway.storage.audit import damage
from gateway.storage.db.database import StoreDown
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses

_NO_PAGES = ("/v1/", "/static/")


class Reports:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._store = runtime, runtime.store
        self._templates, self._verification = report_templates(runtime), Verification(runtime)

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/overview", self._overview),
            web.get("/seeds/{seed}", self._seed),
            web.post("/seeds/{seed}/{action:pause|resume}", self._change_seed),
            web.get("/turns", self._turns),
            web.get("/turns/{id}", self._trace),
            web.get("/schedules", self._schedules),
            web.post("/schedules/{seed}/{name}/{action:run|pause|resume}", self._change_schedule),
            web.post(r"/outbox/{id:[0-9]{1,18}}/{action:retry|discard}", self._settle_post),
            web.get("/forged", self._forged),
            *open_to(
                Audience.AUDITORS,
                web.get("/audit", self._audit),
                web.get("/verification", self._progress),
                web.post("/verification", self._verify),
                web.get("/usage", self._usage),
            ),
        ]

    @web.middleware
    async def wrong_address(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Someone who has signed in gets a page with the navigation, in place of a line of text."""
        try:
            return await handler(request)
        except (web.HTTPNotFound, web.HTTPBadRequest, web.HTTPMethodNotAllowed) as refusal:
            if request.method != "GET" or not optional_visitor(request) or request.path.startswith(_NO_PAGES):
                raise
            why = "There is no page at this address." if request.match_info.http_exception else refusal.text
            page = await self._page(
                request, "missing", lambda _: why or "It is not here.", refusal.status, code=refusal.status
            )
            page.headers.extend((name, value) for name, value in refusal.headers.items() if name == "Allow")
            return page

    async def _overview(self, request: web.Request) -> web.Response:
        return await self._page(request, "overview", lambda tx: overview(tx, self._runtime.project))

    async def _seed(self, request: web.Request) -> web.Response:
        project = self._runtime.project
        seed = seed_of(request, project)
        return await self._page(request, "seed", lambda tx: profile(tx, project, seed), seed=seed)

    async def _turns(self, request: web.Request) -> web.Response:
        search, project = await read(turn_search.Search, request), self._runtime.project
        return await self._page(
            request, "turns", lambda tx: turn_search.find(tx, project, search), states=turn_search.STATES
        )

    async def _trace(self, request: web.Request) -> web.Response:
        id, project = storable(request.match_info["id"]), self._runtime.project
        return await self._page(request, "trace", lambda tx: trace(tx, project, id))

    async def _audit(self, request: web.Request) -> web.Response:
        search = await read(audit_search.Search, request)
        with_text = visitor_of(request).is_admin
        about = await self._verified() | {"searched_at_once": audit_search.SEARCHED_AT_ONCE}
        return await self._page(
            request, "audit", lambda tx: audit_search.find(tx, self._runtime.project, search, with_text), **about
        )

    async def _schedules(self, request: web.Request) -> web.Response:
        after = await read(lists.After, request)
        return await self._page(request, "schedules", lambda tx: lists.schedules(tx, after))

    async def _forged(self, request: web.Request) -> web.Response:
        before = await read(turns.Before, request)
        return await self._page(request, "forged", lambda tx: lists.forged_tools(tx, before))

    async def _usage(self, request: web.Request) -> web.Response:
        period, about = await read(usage.Period, request), {"most_decisions": usage.MOST_DECISIONS}
        project, chosen_names = self._runtime.project, visitor_of(request).is_admin
        return await self._page(request, "usage", lambda tx: usage.usage(tx, project, period, chosen_names), **about)

    async def _progress(self, request: web.Request) -> web.Response:
        template = self._templates.get_template("reports/verification.html")
        part = template.render(await self._verified(), root=root_of(request))
        return web.Response(text=part, content_type="text/html")

    async def _verified(self) -> dict[str, object]:
        """The progress is copied first, so that one which has ended never comes with the failure from before it."""
        progress = copy.copy(self._verification.last)
        failure, damaged = await self._store.read(lambda tx: (damage.failed_verification(tx), damage.known_damaged(tx)))
        return {"progress": progress, "failure": failure, "damaged": damaged}

    async def _verify(self, _: web.Request) -> web.Response:
        await self._verification.start()
        return web.json_response({})

    async def _change_seed(self, request: web.Request) -> web.Response:
        seed, by = seed_of(request, self._runtime.project), visitor_of(request).actor.id
        if request.match_info["action"] == "pause":
            await self._store.write(pauses.pause, seed.id, by)
        else:
            await self._store.write(pauses.resume, seed.id, by, hooks(lambda feature: feature.on_resume))
        return web.json_response({})

    async def _settle_post(self, request: web.Request) -> web.Response:
        action = messages.retry if request.match_info["action"] == "retry" else messages.discard
        settled = await self._store.write(action, visitor_of(request).actor.id, int(request.match_info["id"]))
        return web.json_response({} if settled else {"notice": "That post has been dealt with already."})

    async def _change_schedule(self, request: web.Request) -> web.Response:
        project, action = self._runtime.project, request.match_info["action"]
        seed, name = seed_of(request, project), storable(request.match_info["name"])
        by = visitor_of(request).actor.id

        def change(tx: Tx) -> None:
            if not (row := tx.get(Schedule, seed=seed.id, name=name)):
                raise ActionError("There is no such schedule any more.")
            if action == "run":
                occurrences.run_now(tx, project, row, by)
            else:
                (timetable.pause if action == "pause" else timetable.resume)(tx, row, by)

        try:
            await self._store.write(change)
        except StoreDown:
            raise
        except ActionError as error:
            return web.json_response({"notice": str(error)})
        return web.json_response({})

    async def _page(
        self, request: web.Request, name: str, report: Callable[[Tx], object], status: int = 200, /, **values: object
    ) -> web.Response:
        """It is read on a thread of its own, so that no turn waits behind a search."""
        project, visitor = self._runtime.project, visitor_of(request)
        seeds = [seed for seed in project.seeds.values() if visitor.may_chat(seed.id)]
        frame = {"project": project, "visitor": visitor, "seeds": seeds, "seed": None, "root": root_of(request)}

        def draw() -> tuple[object, str]:
            found, snapshot = self._store.read_now(lambda tx: (report(tx), views.frame(tx, {}, visitor)))
            if not found:
                raise web.HTTPNotFound(text="This is not on record. Retention or an erasure may have removed it.")
            template = self._templates.get_template(f"reports/{name}.html")
            return found, template.render(frame | values, report=found, snapshot=snapshot)

        found, page = await asyncio.to_thread(draw)
        shown = found.entries if isinstance(found, audit_search.Found | turns.Trace) else []
        if damaged := [entry["seq"] for entry in shown if entry["damaged"]]:
            await self._store.write(damage.remember_damaged, damaged[0])  # the overview checks only the newest
        return web.Response(text=page, content_type="text/html", status=status)
