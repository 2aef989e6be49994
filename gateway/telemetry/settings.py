"""The keys of `telemetry`."""

from importlib.util import find_spec
from typing import Annotated, Literal

from pydantic import AfterValidator

from gateway.basics.settings import AnyCase, OrOff, Settings


def _collector(address: str) -> str:
    if not address.startswith(("http://", "https://")):
        raise ValueError("write the address of a collector that takes OTLP over HTTP, such as http://127.0.0.1:4318")
    try:
        installed = find_spec("opentelemetry.exporter.otlp.proto.http")
    except ModuleNotFoundError:
        installed = None
    if not installed:
        raise ValueError("traces need Seedgate's `otel` extra: pip install '.[otel]'")
    return address


class Telemetry(Settings):
    logs: Annotated[Literal["text", "json"], AnyCase] = "text"
    traces: OrOff[Annotated[str, AfterValidator(_collector)]] = None
