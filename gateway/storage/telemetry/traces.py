"""OpenTelemetry spans. Until `exporting` is entered, they cost nothing and import nothing."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

Attributes = dict[str, str | int | float | tuple[str, ...]]

ERROR = "error.type"
EXPORT_TIMEOUT = 3  # seconds, so that a collector that is down does not hold up a shutdown

_tracers: list["Tracer"] = []


@contextlib.asynccontextmanager
async def exporting(collector: str | None) -> AsyncIterator[None]:
    """The provider is our own and not the global one, so no library adds spans that could hold people's text."""
    if not collector:
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "seedgate"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    endpoint = f"{collector.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=EXPORT_TIMEOUT)))
    _tracers.append(tracer := provider.get_tracer("seedgate"))
    try:
        yield
    finally:
        _tracers.remove(tracer)
        await asyncio.to_thread(provider.shutdown)


@contextlib.contextmanager
def span(name: str, attributes: Attributes, root: bool = False) -> Iterator[str | None]:
    """Gives the trace's id, if it is traced. `attributes` are read at the end, so they can be added to meanwhile."""
    if not _tracers:
        yield None
        return
    from opentelemetry.context import Context

    # An exception's message may quote anything, so only its type is kept.
    with _tracers[-1].start_as_current_span(
        name, Context() if root else None, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield f"{current.get_span_context().trace_id:032x}"
        except Exception as error:
            attributes[ERROR] = type(error).__name__
            raise
        finally:
            _describe(current, attributes)


def past_request(name: str, attributes: Attributes, started_at: float, seconds: float) -> None:
    """A span for a request that has ended. A stream's cannot be the current one, since its reader runs meanwhile."""
    if _tracers:
        from opentelemetry.trace import SpanKind

        past = _tracers[-1].start_span(name, kind=SpanKind.CLIENT, start_time=int(started_at * 1e9))
        _describe(past, attributes)
        past.end(int((started_at + seconds) * 1e9))


def _describe(span: "Span", attributes: Attributes) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attributes(attributes)
    if ERROR in attributes:
        span.set_status(StatusCode.ERROR)
