"""What model calls use up."""

from collections.abc import Callable
from dataclasses import dataclass, field

FAILED = "error"
CUT_OFF = "cut_off"


@dataclass(frozen=True)
class Usage:
    """Tokens and their cost.

    `cost_usd` is None where a price is unknown, and so is any sum with it. `cached_tokens` is part of the prompt.
    """

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0
    cached_tokens: int = 0
    total_tokens: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "total_tokens", self.prompt_tokens + self.completion_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(frozen=True)
class ModelCall:
    """One request to a model.

    `finish_reason` is the provider's, such as `stop`, `length` or `tool_calls`. It is `error` for a request that was
    refused, which uses nothing, and `cut_off` for one that may be billed though it never ended, with an estimate.
    """

    model: str
    usage: Usage
    finish_reason: str
    started_at: float
    seconds: float

    @property
    def answered(self) -> bool:
        return self.finish_reason not in (FAILED, CUT_OFF)


OnCall = Callable[[ModelCall], object]
