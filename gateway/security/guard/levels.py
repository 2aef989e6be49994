"""The five security levels, and what each allows."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from gateway.core.settings import AnyCase, OrOff, Settings
from gateway.core.tool.definition import Need
from gateway.security.guard.rules import Tier

LevelName = Annotated[Literal["dangerous", "permissive", "balanced", "strict", "paranoid"], AnyCase]


class Permissions(Settings):
    network: bool = True
    """Whether they may use the network."""
    files: Annotated[Literal["none", "read", "write"], AnyCase] = "read"
    """What they may do with files."""
    shell: bool = False
    """Whether they may run commands."""

    def lacking(self, needs: frozenset[Need]) -> list[Need]:
        granted: dict[Need, bool] = {
            "network": self.network,
            "files:read": self.files != "none",
            "files:write": self.files == "write",
            "shell": self.shell,
        }
        return sorted(need for need in needs if not granted[need])


class Triggers(Settings):
    amount: OrOff[Annotated[Decimal, Field(ge=0)]] = Decimal(100)
    """A call with side effects moves this amount or more."""
    sensitive_data: bool = True
    """A call could send out a card number, social security number or credential."""
    suspicious_input: bool = True
    """The classifier flagged the message, and the call has side effects."""
    untrusted: bool = True
    """Untrusted content was read, and the call has side effects or reaches outside."""


@dataclass(frozen=True)
class Level:
    """A security level. `classifier` is the score at which input is flagged. No call's tier is below `floor`."""

    name: str
    classifier: float | None
    auditor: bool
    default_tier: Tier
    permissions: Permissions
    triggers: Triggers = Triggers()  # noqa: RUF009 (it is frozen)
    floor: Tier = Tier.RUN


_ALL = Permissions(files="write", shell=True)
_NO_TRIGGERS = Triggers.model_validate(dict.fromkeys(Triggers.model_fields, "off"))
LEVELS = {
    level.name: level
    for level in (
        Level("dangerous", None, False, Tier.RUN, _ALL, _NO_TRIGGERS),
        Level("permissive", 0.9, False, Tier.REVIEW, _ALL),
        Level("balanced", 0.7, False, Tier.APPROVE, Permissions()),
        Level("strict", 0.5, True, Tier.APPROVE, Permissions()),
        Level("paranoid", 0.3, True, Tier.APPROVE, Permissions(files="none"), floor=Tier.APPROVE),
    )
}
