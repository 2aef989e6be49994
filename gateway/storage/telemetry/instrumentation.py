"""Reports turns, tool calls and model calls to the log, the metrics and the traces at once.

Spans are named by OpenTelemetry's conventions for generative AI.
"""

import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from gateway.llm.client.usage import ModelCall
from gateway.storage.telemetry import traces
from gateway.storage.telemetry.logs import logged_with
from gateway.storage.telemetry.metrics import metrics

log = logging.getLogger(__name__)

_NOT_CHAT = {"embedding": "embeddings", "transcription": "transcription", "speech": "speech"}
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "xai": "x_ai",
}


@dataclass
class Operation:
    """A timed operation. Whoever knows how it ended sets `outcome`."""

    outcome: str = "interrupted"


@contextlib.contextmanager
def turn(seed: str, id: str, conversation: str) -> Iterator[Operation]:
    watched, started = Operation(), time.monotonic()
    attributes: traces.Attributes = {"gen_ai.agent.name": seed, "gen_ai.conversation.id": conversation}
    try:
        with (
            _operation("invoke_agent", seed, attributes | {"seedgate.turn": id}, watched, root=True) as trace,
            logged_with(seed=seed, turn=id, **({"trace_id": trace} if trace else {})),
        ):
            yield watched
            log.info("%s: %s after %.2f s.", seed, watched.outcome, time.monotonic() - started)
    finally:
        metrics().turns.labels(seed, watched.outcome).inc()
        metrics().turn_seconds.labels(seed).observe(time.monotonic() - started)


@contextlib.contextmanager
def tool_call(seed: str, tool: str, id: str) -> Iterator[Operation]:
    """`tool` must be a name from the settings, and not one that a model made up."""
    watched, started = Operation(), time.monotonic()
    try:
        with _operation("execute_tool", tool, {"gen_ai.tool.name": tool, "gen_ai.tool.call.id": id}, watched):
            yield watched
    finally:
        metrics().tool_calls.labels(seed, tool, watched.outcome).inc()
        metrics().tool_seconds.labels(tool).observe(time.monotonic() - started)


def model_call(seed: str, role: str, call: ModelCall) -> None:
    counted, model, usage = metrics(), call.model, call.usage
    counted.model_calls.labels(seed, model, role, "ok" if call.answered else call.finish_reason).inc()
    counted.model_seconds.labels(model).observe(call.seconds)
    counted.tokens.labels(seed, model, "input").inc(usage.prompt_tokens)
    counted.tokens.labels(seed, model, "output").inc(usage.completion_tokens)
    if usage.total_tokens and usage.cost_usd is not None:  # a failed call must not make an unpriced model look free
        counted.cost.labels(seed, model).inc(usage.cost_usd)

    provider, _, name = model.partition("/") if "/" in model else ("litellm", "", model)
    operation = _NOT_CHAT.get(role, "chat")
    attributes: traces.Attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": name,
        "gen_ai.usage.input_tokens": usage.prompt_tokens,
        "gen_ai.usage.output_tokens": usage.completion_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "seedgate.role": role,
    }
    if call.answered:
        attributes["gen_ai.response.finish_reasons"] = (call.finish_reason,)
    else:
        attributes[traces.ERROR] = call.finish_reason
    if usage.cost_usd is not None:
        attributes["seedgate.cost_usd"] = usage.cost_usd
    traces.past_request(f"{operation} {name}", attributes, call.started_at, call.seconds)


@contextlib.contextmanager
def _operation(
    operation: str, subject: str, attributes: traces.Attributes, watched: Operation, root: bool = False
) -> Iterator[str | None]:
    with traces.span(f"{operation} {subject}", attributes, root) as trace:
        try:
            yield trace
        except Exception:
            watched.outcome = "failed"
            raise
        finally:
            attributes |= {"gen_ai.operation.name": operation, "seedgate.outcome": watched.outcome}
            if watched.outcome == "failed":
                attributes[traces.ERROR] = "failed"
