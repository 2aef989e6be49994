"""What `/metrics` shows. On loopback it needs no token, so labels hold only names from the settings."""

import functools
from collections.abc import Iterable, Mapping

PREFIX = "seedgate"
SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 60, 120, 300)


class Metrics:
    def __init__(self) -> None:
        import prometheus_client as prometheus  # no command but `run` needs it

        registry = self._registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        counter = functools.partial(prometheus.Counter, namespace=PREFIX, registry=registry)
        gauge = functools.partial(prometheus.Gauge, namespace=PREFIX, registry=registry)
        timer = functools.partial(prometheus.Histogram, namespace=PREFIX, registry=registry, buckets=SECONDS)

        self.turns = counter("turns", "Runs of a turn, by how they ended.", ("seed", "outcome"))
        self.turn_seconds = timer("turn_seconds", "How long a turn ran, without waits for approval.", ("seed",))
        self.tool_calls = counter("tool_calls", "Calls that a model asked for.", ("seed", "tool", "outcome"))
        self.tool_seconds = timer("tool_seconds", "How long the guard and the tool took.", ("tool",))
        self.model_calls = counter("model_calls", "Requests to models.", ("seed", "model", "role", "outcome"))
        self.model_seconds = timer("model_seconds", "How long a request to a model took.", ("model",))
        self.tokens = counter("tokens", "Tokens that models read and wrote.", ("seed", "model", "kind"))
        self.cost = counter("cost_usd", "Dollars spent on models whose price is known.", ("seed", "model"))
        self.refusals = counter("budget_refusals", "Calls that a budget kept from being made.", ("seed",))
        self.queued = gauge("queued", "What is in each queue, across all processes.", ("queue",))
        self.ready = gauge("ready", "1 if the database works and every account is connected.")
        self.health = gauge("health", "The parts that are at each level of health.", ("kind", "name", "level"))

    def exposition(self, ready: bool, queues: Mapping[str, int], health: Iterable[tuple[str, str, str]]) -> bytes:
        """In Prometheus's text format. `health` is each part's kind, name and level."""
        from prometheus_client import generate_latest

        self.ready.set(ready)
        self.queued.clear()
        for queue, length in queues.items():
            self.queued.labels(queue).set(length)
        self.health.clear()
        for labels in health:
            self.health.labels(*labels).inc()
        return generate_latest(self._registry)


metrics = functools.cache(Metrics)
"""The process's own."""
