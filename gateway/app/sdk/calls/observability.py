"""`observability`: what one turn did, for the log, the answer, a span and the usage ledger. None holds its text."""

import contextlib
import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from channels.fields import without_none
from gateway.app.sdk.options.settings import Observability
from gateway.app.sdk.results import Hop
from gateway.core.clock import iso
from gateway.llm.client.usage import ModelCall, Usage

log = logging.getLogger(__name__)

LEDGER_VARIABLES = ("AGENTOS_USAGE_LEDGER_PATH", "WUNDERLAND_USAGE_LEDGER_PATH")
DEFAULT_LEDGER = "~/.framers/usage-ledger.jsonl"


class Trace:
    """The record of one turn's model and tool calls."""

    def __init__(self, settings: Observability) -> None:
        self._settings = settings
        self._events: list[dict[str, str | float]] = []

    @property
    def events(self) -> tuple[Mapping[str, object], ...]:
        return tuple(self._events) if self._settings.trace_events else ()

    def model_call(self, call: ModelCall) -> None:
        self._add("model", call.model, call.finish_reason, call.started_at, tokens=call.usage.total_tokens)

    def tool_call(self, name: str, ending: str, started_at: float) -> None:
        self._add("tool", name, ending, started_at)

    @contextlib.contextmanager
    def span(self, surface: str) -> Iterator[None]:
        """It goes to the program's own tracer provider."""
        if not self._settings.otel:
            yield
            return
        from opentelemetry import trace

        with trace.get_tracer("seedgate").start_as_current_span(f"seedgate {surface}") as span:
            try:
                yield
            finally:
                for event in self._events:
                    span.add_event(f"{event['type']} call", event)

    def enter_in_ledger(self, usage: Usage, model: Hop, about: Mapping[str, str | None]) -> None:
        """One line in the reference's format. A full disk must not cost an answer that is paid for."""
        if not (usage.total_tokens and (path := self._ledger)):
            return
        row = {"recordedAt": iso(time.time()), **about, "providerId": model.provider, "modelId": model.model}
        counts = {"promptTokens": usage.prompt_tokens, "completionTokens": usage.completion_tokens}
        totals = {"totalTokens": usage.total_tokens, "costUSD": usage.cost_usd}
        line = json.dumps(without_none({**row, **counts, **totals}))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
        except OSError as error:
            log.error("The usage ledger %s cannot be written: %s", path, error.strerror)

    @property
    def _ledger(self) -> Path | None:
        ledger, named = self._settings.usage_ledger, next(filter(None, map(os.environ.get, LEDGER_VARIABLES)), None)
        if not ledger and (not named or "usage_ledger" in self._settings.model_fields_set):
            return None
        return (ledger and ledger.path) or Path(named or DEFAULT_LEDGER).expanduser()

    def _add(self, kind: str, name: str, ending: str, at: float, **more: float) -> None:
        seconds = time.time() - at
        self._events.append({"type": kind, "name": name, "ending": ending, "at": at, "seconds": seconds, **more})
        log.info("The %s %s: %s after %.2f s.", kind, name, ending, seconds)
