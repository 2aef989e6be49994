"""`generate_text` and `stream_text`: one turn, and nothing kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from channels.fields import without_none
from gateway.agent.loop.turn import Message
from gateway.app.sdk.backends import InMemoryBackend
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.hitl_callback import Handler
from gateway.app.sdk.hooks import GenerationRequest, GenerationResult, Hook, OnFallback, ToolRequest
from gateway.app.sdk.options import transcripts, users
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.project import SEED, describe
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.app.sdk.options.signatures import Documents, Fallbacks, Keys, Model, PolicyTier, Tools, with_parameters_of
from gateway.app.sdk.results import Answer
from gateway.app.sdk.streams import Listener, TextStream
from gateway.core.errors import ConfigError
from gateway.core.tool.definition import File
from gateway.pipeline.turns.links import text_of
from gateway.security.guardrails.interface import Guardrail
from gateway.storage.db.transaction import new_id

_ADD_CONTEXT = ("knowledge", "discovery", "emergent")


def _prepare(
    prompt: str | File | None = None,
    *,
    messages: Sequence[Message] | None = None,
    system: str | None = None,
    model: Model | None = None,
    provider: str | None = None,
    api_key: str | None = None,
    base_url: str | None = None,
    request_timeout: float | str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    top_p: float | None = None,
    top_k: int | None = None,
    frequency_penalty: float | None = None,
    presence_penalty: float | None = None,
    stop: Sequence[str] | None = None,
    seed: int | None = None,
    fallback_providers: Fallbacks | None = None,
    policy_tier: PolicyTier | None = None,
    tools: Tools | None = None,
    tool_choice: str | Keys | None = None,
    max_steps: int = 1,
    hitl: Handler | Keys | None = None,
    rules: Sequence[Keys] | None = None,
    security: str | Keys | None = None,
    permissions: Keys | None = None,
    guardrails: Sequence[Guardrail | str | Keys] | None = None,
    output: Any = None,
    controls: Keys | None = None,
    memory: bool | str | Keys | None = None,
    rag: Documents | None = None,
    embeddings: str | Keys | None = None,
    discovery: bool | str | Keys | None = None,
    emergent: bool | Keys | None = None,
    voice: bool | Keys | None = None,
    agencies: Keys | None = None,
    channels: object = None,
    provenance: bool | Keys | None = None,
    observability: Keys | None = None,
    usage_ledger: bool | str | Path | Keys | None = None,
    on_fallback: OnFallback | None = None,
    on_before_generation: Hook[GenerationRequest] | None = None,
    on_after_generation: Hook[GenerationResult] | None = None,
    on_before_tool_execution: Hook[ToolRequest] | None = None,
) -> "_Generation":
    return _Generation(without_none(locals()))


@with_parameters_of(_prepare)
async def generate_text(*arguments: Any, **options: Any) -> Answer:
    """Ask a model once, with tools if you like.

    Args:
        prompt: The message. With `voice`, it may be a `File` with a voice note.
        messages: A conversation in OpenAI's chat format. Without `prompt`, it ends with the user's message.
        system: The instructions.
        model: A litellm name, `provider:model`, a mapping as in YAML, or a function. By default, the environment's.
        request_timeout: Seconds for which the model may be silent.
        fallback_providers: Models to try when this one is unavailable, or such a list for each `policy_tier`.
            `"auto"` is the other vendors whose keys are set. By default there are none.
        tools: `@tool` functions, or the names of built-in tools. Each call passes the guard.
        max_steps: How many times the model is called. It needs 2 to answer after a tool.
        hitl: Takes an `ApprovalRequest` for each Tier 3 call, and gives True or a `Decision`. Without it, none runs.
        rules: As in a seed, like `security`, `permissions`, `guardrails`, `discovery`, `emergent` and `voice`.
        output: A type, such as a pydantic model. The answer's `output` is then one of those.
        controls: `max_total_tokens`, `max_cost_usd`, `max_duration_ms`, and `on_limit_reached`.
        rag: Files and folders to retrieve from.
        provenance: True for the turn's signed audit entries.
        observability: `log_level`, `trace_events`, `otel` and `usage_ledger`.
        usage_ledger: A file that gets a line for each call.
        on_before_tool_execution: It runs before the guard. It returns its argument to go on, or None to skip the call.

    Raises:
        ConfigError: An option is wrong, or belongs to another surface, which the text then names.
        ModelError: No model answered, or (as `OutputError`) the answer does not fit `output`.
    """
    return await _prepare(*arguments, **options).run(None)


@with_parameters_of(_prepare)
def stream_text(*arguments: Any, **options: Any) -> TextStream:
    """As `generate_text`, with the text as it arrives: `async for text in stream_text(…)`."""
    return TextStream(_prepare(*arguments, **options).run)


class _Generation:
    """One checked call, which has a store of its own while it runs."""

    def __init__(self, options: dict[str, Any]) -> None:
        messages = transcripts.checked(options.get("messages", []))
        if not isinstance(system := options.get("system", ""), str):
            raise ConfigError("`system` takes a text.")
        system = "\n\n".join(filter(None, (system, *transcripts.instructions_in(messages))))
        prompt, earlier = (options["prompt"], messages) if "prompt" in options else _last_asked(messages)
        project, keys = describe(Surface.GENERATION, options | {"instructions": system.strip()})
        self._setup, seed, session = Setup.of(Surface.GENERATION, project, options), project.seeds[SEED], new_id()
        history = transcripts.turns_in(self._setup.secrets.mask_all(earlier))
        built_in = any(tool.signature.takes_subclass for tool in seed.tools.values())
        plain = not (built_in or self._setup.provenance or any(map(keys.get, _ADD_CONTEXT)))
        requester = users.requester_of(project, None, session)
        self._request = TurnRequest(seed, prompt, requester, session, history, system=system if plain else None)

    async def run(self, listener: Listener | None) -> Answer:
        backend = InMemoryBackend(self._setup)
        try:
            return await backend.call(RunHooks(self._setup, self._request, listener))
        finally:
            await backend.close()


def _last_asked(messages: list[Message]) -> tuple[str, list[Message]]:
    """Pictures that come with the last message go just before it, as a chat's attachments do."""
    if not messages or messages[-1]["role"] != "user":
        raise ConfigError("Give a `prompt`, or `messages` that end with one from the user.")
    *earlier, last = messages
    if pictures := transcripts.pictures_in(last):
        return text_of(last).strip() or "(no text)", [*earlier, {"role": "user", "content": pictures}]
    return text_of(last), earlier
