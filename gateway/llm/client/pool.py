"""The models in use, each made once. The embedded one is started only if something asks for it."""

import asyncio
import logging
import os

from pydantic import SecretStr

from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.secrets import Secrets
from gateway.llm.client.backends import Callback, Litellm, ModelCallback
from gateway.llm.client.choice import choose
from gateway.llm.client.client import Abilities, ChatModel, connection
from gateway.llm.client.prices import FREE
from gateway.llm.client.settings import ModelSettings
from gateway.llm.local.errors import LocalModelError

log = logging.getLogger(__name__)

LOCAL_TIMEOUT = 600  # a CPU is slow, and turns queue for it


class ModelPool:
    """The models in use.

    With a `callback`, that answers for every model, and finds the model's name in its options.
    """

    def __init__(self, secrets: Secrets, clock: Clock, callback: ModelCallback | None = None) -> None:
        self._secrets, self._clock, self._callback = secrets, clock, callback
        self._models: dict[ModelSettings | None, ChatModel] = {}
        self._embedded: dict[str | None, asyncio.Future[dict[str, object]]] = {}
        self._servers: list[asyncio.Task[None]] = []

    @property
    def has_callback(self) -> bool:
        return self._callback is not None

    async def get(self, settings: ModelSettings | None) -> ChatModel:
        """With no settings, the best model that the environment offers."""
        if settings not in self._models:
            self._models[settings] = await self._make(settings)
        return self._models[settings]

    async def close(self) -> None:
        for server in self._servers:
            server.cancel()
        await asyncio.gather(*self._servers, return_exceptions=True)

    async def _make(self, settings: ModelSettings | None) -> ChatModel:
        if self._callback:
            settings = settings or ModelSettings(name="callback")
            backend = Callback(settings.name, self._callback)
            return ChatModel(settings, backend, Abilities(sees_images=True), self._secrets, self._clock)
        if not (settings := settings or await _chosen()).is_local:
            return self._hosted(settings)
        if (source := settings.local_source) not in self._embedded:
            self._embedded[source] = asyncio.get_running_loop().create_future()
            self._servers.append(asyncio.create_task(self._serve(source)))
        own = {key: getattr(settings, key) for key in settings.model_fields_set - {"name"}}
        served = settings.model_copy(update=await asyncio.shield(self._embedded[source]) | own)
        model = self._hosted(served)
        model.abilities.sees_images = False
        return model

    def _hosted(self, settings: ModelSettings) -> ChatModel:
        backend = Litellm(connection(settings))
        abilities = Abilities(sees_images=bool(backend.facts.get("supports_vision", not backend.facts)))
        return ChatModel(settings, backend, abilities, self._secrets, self._clock)

    async def _serve(self, source: str | None) -> None:
        """If the server dies, the next turn that needs it starts another."""
        from gateway.llm.local.server import serve

        ready = self._embedded[source]
        try:
            async with serve(source) as server:
                self._secrets.add([server.api_key])
                place = {"name": server.name, "api_base": server.api_base, "api_key": SecretStr(server.api_key)}
                limits = {"context_window": server.context_window, "timeout": LOCAL_TIMEOUT}
                ready.set_result({**place, **limits, "price": FREE})
                await asyncio.Event().wait()
        except Exception as error:
            if ready.done():
                log.error("%s", error)
            else:
                ready.set_exception(ActionError(str(error)) if isinstance(error, LocalModelError) else error)
        finally:
            del self._embedded[source]
            self._models.clear()


async def _chosen() -> ModelSettings:
    choice = await choose(os.environ)
    log.info("%s", choice.why)
    return ModelSettings(name=choice.name, api_base=choice.api_base)
