"""What a caller tells of the calls that it makes."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from gateway.core.clock import Clock
from gateway.llm.client.prices import priced
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import ModelCall, Usage


class Meter:
    """A record of model calls.

    A chat model adds to `calls` by itself. For any other kind, `record` what its response says.
    """

    def __init__(self, settings: ModelSettings, clock: Clock) -> None:
        self._settings, self._clock, self._since = settings, clock, clock.monotonic()
        self.calls: list[ModelCall] = []

    def record(self, usage: Usage, finish_reason: str = "stop") -> None:
        """The cost is worked out here."""
        now = self._clock.monotonic()
        seconds, self._since = now - self._since, now
        usage = priced(self._settings, usage) if usage != Usage() else usage
        self.calls.append(ModelCall(self._settings.name, usage, finish_reason, self._clock.now() - seconds, seconds))


Metering = Callable[[str, ModelSettings, int], AbstractAsyncContextManager[Meter]]
"""From a role, a model and an estimate of the tokens that it will read to a meter. It may refuse with `ModelDown`."""
