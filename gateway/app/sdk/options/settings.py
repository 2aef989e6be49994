"""The options that only a program has. All others are a seed's keys, and are checked as those."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from gateway.app.sdk.errors import LimitError
from gateway.app.sdk.options.contract import Surface, switched
from gateway.config.faults import Fault, explain
from gateway.core.errors import ActionError, ConfigError
from gateway.core.names import RelativePath
from gateway.core.settings import AnyCase, Count, Many, Settings

S = TypeVar("S", bound=Settings)
Positive = Annotated[float, Field(gt=0)]


def _refused(advice: str) -> Any:
    def refuse(value: object) -> None:
        if value:
            raise ValueError(advice)

    return BeforeValidator(refuse)


ForTeams = Annotated[None, _refused("only a team has a use for this. Use agency()")]


class Controls(Settings):
    """Limits on one turn."""

    max_total_tokens: Count | None = None
    max_cost_usd: Positive | None = None
    max_duration_ms: Positive | None = None
    max_steps_per_agent: Count | None = None
    max_validation_retries: Annotated[int, Field(ge=0, le=10)] = 1
    on_limit_reached: Annotated[Literal["stop", "warn", "error"], AnyCase] = "stop"
    max_agent_calls: ForTeams = None
    max_emergent_agents: ForTeams = None

    def raises(self, halt: ActionError) -> bool:
        """Whether the caller gets `halt` as an exception, and not as an answer that ends in `limit`."""
        return not isinstance(halt, LimitError) or self.on_limit_reached == "error"


class Ledger(Settings):
    """The settings of `usage_ledger`."""

    path: RelativePath | None = None


def _ledger(value: object) -> object:
    value = switched(value)
    return {"path": value} if isinstance(value, str | Path) else {} if value is True else value or None


class Observability(Settings):
    """The settings of `observability`."""

    log_level: Annotated[Literal["silent", "error", "warning", "info", "debug"], AnyCase] | None = None
    trace_events: bool = False
    usage_ledger: Annotated[Ledger | None, BeforeValidator(_ledger)] = None
    otel: Annotated[bool, BeforeValidator(switched)] = False


def _chained(value: bool) -> bool:
    if not value:
        raise ValueError("the entries are always chained. Remove this")
    return value


class Provenance(Settings):
    """The settings of `provenance`."""

    hash_chain: Annotated[bool, AfterValidator(_chained)] = True
    export: RelativePath | None = None


class History(Settings):
    """The settings of `history`."""

    max_tokens: Count = 120_000


class Gates(Settings):
    """The settings of `hitl.approvals`: what needs approval besides the rules."""

    before_tool: Many[str] = ()
    before_emergent: bool = False
    before_agent: ForTeams = None
    before_return: ForTeams = None
    before_strategy_override: ForTeams = None

    @property
    def rules(self) -> list[dict[str, object]]:
        """For the gateway's floor, which can raise a tier and never lowers one."""
        return [{"tool": name, "tier": 3} for name in (*self.before_tool, *["forge_tool"] * self.before_emergent)]


def _never_approves(value: object) -> object:
    if value == "approve":
        raise ValueError("a time-out never approves. Write reject or error")
    return value


class Hitl(Settings):
    """The settings of `hitl`."""

    handler: Callable[..., Any]
    approvals: Gates = Gates()
    timeout_ms: Positive = 30_000
    on_timeout: Annotated[Literal["reject", "error"], BeforeValidator(_never_approves)] = "reject"


def read(model: type[S], value: object, option: str, surface: str) -> S | None:
    """None for an option that is not given, or is switched off. True stands for its defaults."""
    if (value := switched(value)) is None or value is False:
        return None
    try:
        return model.model_validate({} if value is True else value)
    except ValidationError as error:
        faults = (Fault(Path(surface), 0, (option, *at), problem) for at, problem in explain(error.errors(), model, ()))
        raise ConfigError("\n".join(map(str, faults))) from None


def read_hitl(value: object, surface: Surface) -> Hitl | None:
    if value is not None and not isinstance(value, Mapping | Hitl):
        value = {"handler": value}
    return read(Hitl, value, "hitl", surface)
