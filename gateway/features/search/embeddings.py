"""Texts as vectors, from this machine or from a provider. Nothing is loaded until one is asked for."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from gateway.agent.loop.prompt import BYTES_PER_TOKEN
from gateway.config.memory import AUTO, EmbeddingModel
from gateway.core.threads import in_own_thread
from gateway.features.usage import model_health
from gateway.features.usage.budgets import OverBudget
from gateway.features.usage.metering import metered
from gateway.llm.client import failures, native
from gateway.llm.client.choice import PROVIDER_MODELS
from gateway.llm.client.client import connection
from gateway.llm.client.pool import load_sdks
from gateway.llm.client.providers import native_endpoint
from gateway.llm.client.remedies import NO_EMBEDDINGS
from gateway.llm.client.sdk import litellm
from gateway.llm.client.settings import LOCAL, ModelSettings
from gateway.llm.client.usage import Usage
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.storage.telemetry.health import MODEL

ON_THIS_MACHINE = EmbeddingModel(name=LOCAL)
OPENAI = "openai/text-embedding-3-small"
_OWN = {
    "openai": OPENAI,
    "openrouter": f"openrouter/{OPENAI}",
    "ollama": "ollama/nomic-embed-text",
    "ollama_chat": "ollama/nomic-embed-text",
}
_USE_OPENAI = ("anthropic", "groq")

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from gateway.features.search.local import LocalModel

log = logging.getLogger(__name__)

Vectors: TypeAlias = "NDArray[np.float32]"

BATCH = 64
LONGEST_TEXT = 2000
PAUSE = 15  # after a failure, so that an outage does not delay every turn
_NOT_OFFERED = (401, 403, 404, 405, 501)
_BAD_REQUEST = (400, 413, 422)
_HARMLESS = "hello"
_PREFIXES = {"nomic-embed": ("search_document: ", "search_query: "), "e5-": ("passage: ", "query: ")}


def following(chat: ModelSettings | None, environ: Mapping[str, str]) -> EmbeddingModel:
    """The provider's own, at the same address and with the same key. With no `chat`, the first key set decides."""
    keyed = (name for variable, name in PROVIDER_MODELS.items() if environ.get(variable, "").strip())
    chat = chat or ModelSettings(name=next(keyed, LOCAL))
    provider = _provider(chat.name)
    if provider in _OWN:
        return EmbeddingModel(name=_OWN[provider], api_base=chat.api_base, api_key=chat.api_key)
    if provider in _USE_OPENAI and environ.get("OPENAI_API_KEY", "").strip():
        return EmbeddingModel(name=OPENAI)
    return ON_THIS_MACHINE


def _provider(name: str) -> str:
    """litellm lets the names of OpenAI's and Anthropic's models stand alone."""
    if name.startswith("gpt-"):
        return "openai"
    return "anthropic" if name.startswith("claude-") else name.partition("/")[0]


class EmbeddingsDown(Exception):
    """An outage of the embedding model. No vectors can be had just now."""


class TextRefused(EmbeddingsDown):
    """Input that the embedding model rejects. The model works, but not for these texts."""


@dataclass
class _State:
    """What all users of one model in this process share."""

    loading: "asyncio.Future[LocalModel] | None" = None
    paused_until: float = 0
    cause: str = ""
    has_worked: bool = False
    is_offered: bool = True


class Embedder:
    """An embedding model. Vectors are comparable only if `name` is the same."""

    def __init__(self, ctx: TurnContext, settings: EmbeddingModel, state: _State) -> None:
        self._ctx, self._settings, self._state = ctx, settings, state
        self.name = f"{settings.name} at {settings.api_base}" if settings.api_base else settings.name

    async def embed(self, texts: Sequence[str], query: bool = False) -> Vectors:
        """One row of length 1 for each text. A `query` is what somebody searches for, so it is given less time."""
        import numpy as np

        state = self._state
        if not texts:
            return np.empty((0, 0), np.float32)
        if self._ctx.clock.monotonic() < state.paused_until:
            raise EmbeddingsDown(state.cause)
        prefix = next((pair[query] for family, pair in _PREFIXES.items() if family in self._settings.name), "")
        texts = [prefix + (text.strip()[:LONGEST_TEXT] or "-") for text in texts]  # providers refuse an empty text
        embed = self._here if self._settings.is_local else self._hosted
        try:
            async with asyncio.timeout(self._ctx.clock.timeouts.vector_query if query else None):
                batches = [await embed(texts[start : start + BATCH]) for start in range(0, len(texts), BATCH)]
            rows = np.concatenate(batches, dtype=np.float32)
            if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
                raise ValueError("the answer is not one vector for each text")
        except OverBudget as error:  # it may be one person's, so nobody else is paused
            raise EmbeddingsDown(str(error)) from None
        except Exception as error:  # neither litellm's errors nor onnxruntime's have a common base
            if getattr(error, "status_code", None) in _BAD_REQUEST and texts != [prefix + _HARMLESS]:
                await self.embed([_HARMLESS], query)  # raises if every text is refused
                raise TextRefused from None
            raise self._failed(error, texts) from None
        state.has_worked, state.cause = True, ""
        model_health.answered(self._ctx, self._settings)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
        return rows

    async def _here(self, texts: Sequence[str]) -> Vectors:
        state = self._state
        if not state.loading or (state.loading.done() and state.loading.exception()):
            state.loading = asyncio.ensure_future(in_own_thread(partial(_load, self._settings.local_source)))
        model = await asyncio.shield(state.loading)
        return await asyncio.to_thread(model.embed, texts)

    async def _hosted(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        estimate = sum(len(text.encode()) for text in texts) // BYTES_PER_TOKEN + 1
        await load_sdks(model := self._settings)
        async with metered(self._ctx, "embedding", model, estimate) as report, asyncio.timeout(model.timeout):
            if endpoint := native_endpoint(model):
                answer = await native.post(endpoint, "/embeddings", {"input": list(texts)})
            else:
                response = await litellm().aembedding(**connection(model), input=list(texts), max_retries=0)
                answer = {"data": response.data, "usage": dict(response.usage or {})}
            report(Usage((answer.get("usage") or {}).get("prompt_tokens") or estimate))
        return np.array([row["embedding"] for row in sorted(answer["data"], key=lambda row: row["index"])], np.float32)

    def _failed(self, error: Exception, texts: Sequence[str]) -> EmbeddingsDown:
        ctx, state = self._ctx, self._state
        words = "it did not answer in time" if isinstance(error, TimeoutError) else failures.describe(error, texts)
        cause = ctx.secrets.mask(f"{self._settings.name}: {' '.join(words.split())[:300]}")
        if not state.cause:
            log.warning("Search is by keyword alone while embeddings fail. %s", cause)
        state.cause, state.paused_until = cause, ctx.clock.monotonic() + PAUSE
        state.is_offered = state.has_worked or getattr(error, "status_code", None) not in _NOT_OFFERED
        if state.is_offered or self._settings == ctx.project.settings.embeddings:  # or else `auto` moves on
            model_health.failed(ctx, self._settings, NO_EMBEDDINGS, cause)
        else:
            ctx.health.forget(MODEL, self._settings.name)
        return EmbeddingsDown(cause)


async def embedder(ctx: TurnContext) -> Embedder | None:
    """None if embeddings are off. In the library they are, unless they were given."""
    gateway = ctx.project.settings
    settings = gateway.embeddings
    if not settings or (ctx.folder is None and "embeddings" not in gateway.model_fields_set):
        return None
    states = await ctx.resource(_states)
    if settings.name == AUTO:
        settings = following(ctx.seed.settings.model or gateway.model, os.environ)
        if not states.get(settings, _State()).is_offered:  # many servers that chat like OpenAI have no embeddings
            settings = ON_THIS_MACHINE
    return Embedder(ctx, settings, states.setdefault(settings, _State()))


@contextlib.asynccontextmanager
async def _states(services: Services) -> AsyncIterator[dict[EmbeddingModel, _State]]:
    states: dict[EmbeddingModel, _State] = {}
    try:
        yield states
    finally:
        for state in states.values():
            if state.loading:
                state.loading.cancel()


def _load(folder: str | None) -> "LocalModel":
    from gateway.features.search.local import LocalModel

    return LocalModel(folder)
