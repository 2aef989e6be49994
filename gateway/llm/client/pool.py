"""The models in use, each made once. The embedded one is started only if something asks for it."""

import asyncio
import logging
import os

from pydantic import SecretStr

from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.secrets import Secrets
from gateway.llm.client import native, ollama
from gateway.llm.client.backends import Backend, Callback, Litellm, ModelCallback
from gateway.llm.client.choice import choose
from gateway.llm.client.client import ASSUMED_WINDOW, Abilities, ChatModel, connection
from gateway.llm.client.prices import FREE
from gateway.llm.client.providers import FUNCTION_NAME, facts_about, may_be_listed, native_endpoint, needs_litellm
from gateway.llm.client.sdk import litellm, load_litellm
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
            self._models.setdefault(settings, await self._make(settings))
        return self._models[settings]

    async def close(self) -> None:
        for server in self._servers:
            server.cancel()
        await asyncio.gather(*self._servers, return_exceptions=True)

    async def _make(self, settings: ModelSettings | None) -> ChatModel:
        if self._callback:
            settings = settings or ModelSettings(name=FUNCTION_NAME)
            if may_be_listed(settings) and not settings.price:  # or pricing its first call would hold up the loop
                await load_litellm()
            backend = Callback(settings.name, self._callback)
            return ChatModel(settings, backend, Abilities(), self._secrets, self._clock)
        if not (settings := settings or await _chosen()).is_local:
            await load_sdks(settings)
            return self._hosted(await _with_ollamas_window(settings))
        if (source := settings.local_source) not in self._embedded:
            self._embedded[source] = asyncio.get_running_loop().create_future()
            self._servers.append(asyncio.create_task(self._serve(source)))
        own = {key: getattr(settings, key) for key in settings.model_fields_set - {"name"}}
        served = settings.model_copy(update=await asyncio.shield(self._embedded[source]) | own)
        await load_sdks(served)
        model = self._hosted(served)
        model.abilities.sees_images = False
        return model

    def _hosted(self, settings: ModelSettings) -> ChatModel:
        backend: Backend
        if endpoint := native_endpoint(settings):
            backend = native.Native(endpoint)
        else:  # Ollama would cut a prompt to its own small default, without an error
            backend = Litellm(
                connection(settings) | ({"num_ctx": settings.context_window} if _is_ollama(settings) else {})
            )
        return ChatModel(settings, backend, Abilities.listed(facts_about(settings)), self._secrets, self._clock)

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


async def load_sdks(*models: ModelSettings | None) -> None:
    """Those that the models need. In a thread, since the imports take seconds. None is the environment's choice."""
    if any(not model or needs_litellm(model) for model in models):
        await load_litellm()
    if not native.sdk.cache_info().currsize:
        await asyncio.to_thread(native.sdk)


def _is_ollama(model: ModelSettings) -> bool:
    return model.name.partition("/")[0] in ollama.PROVIDERS


async def _with_ollamas_window(model: ModelSettings) -> ModelSettings:
    if not _is_ollama(model):
        return model
    # Of a model that it does not list, litellm would ask Ollama in each call, and block the event loop meanwhile.
    assumed = {"supports_function_calling": True, "supports_vision": True}
    litellm().model_cost.setdefault(model.name, {"litellm_provider": model.name.partition("/")[0], **assumed})
    address = (model.api_base or os.environ.get("OLLAMA_API_BASE") or ollama.ollama_address("")).rstrip("/")
    wanted, key = model.context_window or ASSUMED_WINDOW, connection(model)["api_key"]
    longest = await ollama.context_length(address, model.name.partition("/")[2], key)
    return model.model_copy(update={"context_window": min(wanted, longest or wanted)})


async def _chosen() -> ModelSettings:
    choice = await choose(os.environ)
    log.info("%s", choice.why)
    return ModelSettings(name=choice.name, api_base=choice.api_base)
