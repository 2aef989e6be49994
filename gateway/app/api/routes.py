"""The routes under /v1. Only one of `http.keys` opens them, and it opens nothing else."""

from typing import NamedTuple

from aiohttp import web

from gateway.app.api.completions import Exchange
from gateway.app.api.errors import PREFIX, ApiError
from gateway.app.api.requests import ChatRequest
from gateway.app.api.responses import Json, standing, text_of
from gateway.app.console.auth import LARGEST_BODY, has_bearer, read_body
from gateway.config.gateway_file import Http
from gateway.config.project import Seed
from gateway.core.addresses import KEY
from gateway.core.people import Actor
from gateway.core.secrets import storable
from gateway.core.settings import suggest
from gateway.pipeline.engine import Engine
from gateway.storage.db.tables import TurnRow


class Caller(NamedTuple):
    """Whoever holds a key, and the seeds that it opens."""

    actor: Actor
    seeds: dict[str, Seed]

    def seed(self, id: str) -> Seed:
        """Another key's seed is answered like one that does not exist."""
        if id not in self.seeds:
            hint = suggest(id[:64], self.seeds, "seeds of this key")
            raise ApiError(404, "model_not_found", f"This key opens no seed `{id[:64]}`. {hint}", "model")
        return self.seeds[id]


class Api:
    def __init__(self, engine: Engine, http: Http) -> None:
        self._engine, self._runtime, self._keys = engine, engine.runtime, http.keys
        self._started = int(engine.runtime.clock.now())

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get(f"{PREFIX}/models", self._models),
            web.get(f"{PREFIX}/models/{{seed}}", self._model),
            web.post(f"{PREFIX}/chat/completions", self._complete),
            web.get(f"{PREFIX}/turns/{{turn}}", self._turn),
            web.route("*", f"{PREFIX}/{{rest:.*}}", self._unknown),
        ]

    def _caller(self, request: web.Request) -> Caller:
        seeds = self._runtime.project.seeds
        for name, key in self._keys.items():
            if has_bearer(request, key.key.get_secret_value()):
                actor = Actor(id=f"{KEY}:{name}", name=f"the API key {name}")
                return Caller(actor, {id: seeds[id] for id in key.seeds if id in seeds})
        advice = "Send one of the gateway's `http.keys` as `Authorization: Bearer KEY`."
        raise ApiError(401, "invalid_api_key", advice, headers={"WWW-Authenticate": "Bearer"})

    async def _models(self, request: web.Request) -> web.Response:
        seeds = self._caller(request).seeds.values()
        return web.json_response({"object": "list", "data": list(map(self._described, seeds))})

    async def _model(self, request: web.Request) -> web.Response:
        return web.json_response(self._described(self._caller(request).seed(request.match_info["seed"])))

    def _described(self, seed: Seed) -> Json:
        return {"id": seed.id, "object": "model", "created": self._started, "owned_by": "seedgate"}

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        caller = self._caller(request)
        chat = ChatRequest.parse(await read_body(request, LARGEST_BODY))
        once = request.headers.get("Idempotency-Key", "")
        return await Exchange(self._engine, caller.actor, caller.seed(chat.model), chat, once).respond(request)

    async def _turn(self, request: web.Request) -> web.Response:
        caller, id = self._caller(request), storable(request.match_info["turn"])
        row = await self._runtime.store.read(lambda tx: tx.get(TurnRow, id=id, person=caller.actor.id))
        if not (row and row.turn.seed in caller.seeds):
            raise ApiError(404, "turn_not_found", "This key has no such turn. It may have expired, or been erased.")
        result = await self._engine.result(id)
        return web.json_response(standing(result) | {"text": text_of(result)})

    async def _unknown(self, request: web.Request) -> web.Response:
        self._caller(request)
        known = "GET /v1/models, POST /v1/chat/completions and GET /v1/turns/ID"
        raise ApiError(404, "unknown_url", f"The routes are {known}.")
