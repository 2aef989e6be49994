"""Each model once, whatever roles it has."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from channels.findings import Finding
from gateway.agent.loop.agent import ModelDown
from gateway.config.memory import AUTO
from gateway.config.project import Project, Seed
from gateway.features.search.embeddings import EmbeddingsDown, embedder
from gateway.llm.client.choice import choose
from gateway.llm.client.client import ASSUMED_WINDOW, ChatModel, question
from gateway.llm.client.fallback import answer_of
from gateway.llm.client.providers import may_be_listed
from gateway.llm.client.sdk import known_facts
from gateway.llm.client.settings import ModelSettings
from gateway.llm.local.source import DEFAULT_SOURCE, HubModel
from gateway.llm.media.settings import AudioModel
from gateway.ops.doctor.checks import CheckRunner, Outcome, together
from gateway.runtime.context import system_context
from gateway.runtime.runtime import Runtime

_FIX = "Check the model's `name`, `api_key` and `api_base`, and your account with its provider"
_EMBEDDINGS_FIX = "Search is by keyword alone meanwhile. Check `embeddings` in gateway.yaml, or set it to `off`"


async def models_in_use(project: Project) -> dict[ModelSettings, list[str]]:
    """Each with its roles. A seed that names no model gets the one that `run` would choose."""
    default = project.settings.model
    if not default and not all(seed.settings.model for seed in project.seeds.values()):
        choice = await choose(os.environ)
        default = ModelSettings(name=choice.name, api_base=choice.api_base)
    roles: dict[ModelSettings, list[str]] = defaultdict(list)
    for seed in project.seeds.values():
        for role, model in _roles(seed, default):
            if model:
                roles[model].append(f"{seed.id} {role}".strip())
    return roles


async def examine_model(
    examiner: CheckRunner, runtime: Runtime, model: ModelSettings, roles: list[str]
) -> list[Outcome]:
    return await examiner.run(f"model {model.name} ({', '.join(dict.fromkeys(roles))})", _ask(runtime, model), _FIX)


def ending_models(project: Project, models: Iterable[ModelSettings]) -> list[Outcome]:
    """Of all that the files name, those for which litellm lists a last day."""
    embeddings, openai = project.settings.embeddings, project.settings.tools.vendors.openai
    names = [model.name for model in (*models, embeddings) if model and not model.is_local and model.name != AUTO]
    names += [f"openai/{name}" for name in (openai.speak, openai.transcribe) if name]
    return [
        Outcome(
            f"model {name}", "warning", f"its provider lists {day} as its last day. Name another model in its place"
        )
        for name in dict.fromkeys(names)
        if (day := known_facts(name).get("deprecation_date"))
    ]


def embedding_seeds(project: Project) -> list[Seed]:
    """Those that search by meaning: one for each embedding model that they may come to."""
    if not (embeddings := project.settings.embeddings):
        return []
    seeds = [seed for seed in project.seeds.values() if _searches(seed) or embeddings.name != AUTO]
    return list({seed.settings.model if embeddings.name == AUTO else None: seed for seed in seeds}.values())


async def examine_embeddings(examiner: CheckRunner, runtime: Runtime) -> list[Outcome]:
    seeds = embedding_seeds(runtime.project)
    outcomes = await together(examiner.run("embeddings", _embed(runtime, seed), _EMBEDDINGS_FIX) for seed in seeds)
    return list(dict.fromkeys(outcomes))


def _roles(seed: Seed, default: ModelSettings | None) -> Iterator[tuple[str, ModelSettings | None]]:
    settings, models = seed.settings, seed.settings.models
    yield "", settings.model or default
    yield from (("router", models.router), ("auditor", models.auditor), ("judge", models.judge))
    yield from (("fallback", model) for model in models.fallback)
    yield from (("judge", model) for model in (settings.emergent.models if settings.emergent else ()))
    yield from (("team", model) for model in settings.agencies.models)
    yield from (("voice", model) for model in (settings.voice.models if settings.voice else ()))


def _searches(seed: Seed) -> bool:
    settings, capabilities = seed.settings, len(seed.tools) + len(seed.skills.for_model)
    return bool(settings.memory or settings.knowledge or settings.discovery.is_on(capabilities))


async def _ask(runtime: Runtime, settings: ModelSettings) -> Finding | list[Finding]:
    """It goes to the pool itself, since a fallback would answer for a model that is down."""
    if isinstance(settings, AudioModel):
        return Finding("skipped", "speech models are not tried: send the seed a voice message")
    if settings.is_local:
        return _embedded(settings.local_source or DEFAULT_SOURCE)
    model = (await runtime.models.get(settings)).using(hasty=True)
    try:
        await answer_of(model, question("This is a test of the connection.", "Reply with the word OK."))
    except ModelDown as error:
        return Finding("failed", f"{str(error).removeprefix(f'{settings.name}: ')[:400].rstrip('. ')}. {_FIX}")
    return [Finding("ok", "it answers"), *(Finding("warning", text) for text in _misfits(model))]


def _misfits(model: ChatModel) -> Iterator[str]:
    settings = model.settings
    if not model.abilities.takes_temperature:
        yield f"it refuses `temperature: {settings.temperature}`, so none is sent. Remove `temperature`"
    if may_be_listed(settings) and not (settings.context_window or model.abilities.window):
        yield f"its window is not known, so prompts are cut to {ASSUMED_WINDOW:,} tokens. Set `context_window`"


def _embedded(source: str) -> Finding:
    """It is not started, since the running gateway may hold the memory that a second copy would need."""
    path = Path(source) if Path(source).is_absolute() else HubModel.parse(source).path
    if path.is_file():
        return Finding("ok", f"its file is {path}. It was not started")
    return Finding("warning", f"{source} is not here yet. `seedgate run` downloads it, and needs the network for that")


async def _embed(runtime: Runtime, seed: Seed, may_move_on: bool = True) -> Finding:
    ctx = system_context(runtime.services, seed)
    if not (model := await embedder(ctx)):
        return Finding("skipped", "they are off")
    try:
        await model.embed(["This is a test of the connection."])
    except EmbeddingsDown as error:
        # `auto` moves on to the local model once a provider has shown that it has none.
        if may_move_on and (second := await embedder(ctx)) and second.name != model.name:
            return await _embed(runtime, seed, may_move_on=False)
        return Finding("failed", f"{str(error).rstrip('. ')}. {_EMBEDDINGS_FIX}")
    return Finding("ok", f"{model.name} answers")
