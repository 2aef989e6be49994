"""The interface that every check on a message or a reply implements."""

from dataclasses import dataclass
from typing import Literal, get_args

Action = Literal["allow", "flag", "sanitize", "block"]


@dataclass(frozen=True, slots=True)
class GuardrailResult:
    """What a check decided.

    `reason` and `code` enter the audit chain, from which nothing can be erased: keep people's text out of them.
    `text` is the replacement that `sanitize` needs.
    """

    action: Action
    reason: str = ""
    code: str = ""
    text: str | None = None

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise ValueError(f"{self.action!r} is not a guardrail action: use allow, flag, sanitize or block.")
        if self.action == "sanitize" and not isinstance(self.text, str):
            raise ValueError("A sanitize result needs the text to go on with: pass text=...")


@dataclass(frozen=True, slots=True)
class GuardrailContext:
    """The turn that a text belongs to: `request` is the person's message, `sources` the turn's tool results."""

    seed: str
    requester: str
    address: str
    request: str = ""
    sources: tuple[str, ...] = ()


class Guardrail:
    """A check on messages or replies.

    Subclass it, give it a `name`, and override `check_input`, `check_output` or both.

    One instance serves every conversation at once, so it should keep nothing about a turn on `self`.
    """

    name: str = ""
    """What a seed lists under `security.guardrails`."""

    timeout: float = 10.0
    """Seconds that one check may take."""

    fail_closed: bool | None = None
    """Whether an error or a time-out blocks, as it does by default unless the guardrail only flags."""

    can_sanitize: bool = False
    """Whether it may replace the text. Otherwise its `sanitize` blocks the text that it wanted to change."""

    flags_only: bool = False
    """A promise never to stop or change a text, which lets replies stream. Whatever it objects to is flagged."""

    checks_chunks: bool = False
    """Whether `check_output` also sees a reply while it streams. Needs `flags_only`."""

    max_chunk_checks: int = 50
    """How many chunks of one reply it sees. The finished reply is checked regardless."""

    async def check_input(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        """Judges a message before the model sees it. None allows it."""
        return None

    async def check_output(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        """Judges a reply. None allows it."""
        return None

    @property
    def checks_input(self) -> bool:
        return type(self).check_input is not Guardrail.check_input

    @property
    def checks_output(self) -> bool:
        return type(self).check_output is not Guardrail.check_output


def validate(guardrail: Guardrail) -> None:
    """Raises ValueError if its attributes contradict each other."""
    name = guardrail.name
    if not name:
        raise ValueError(f"The guardrail {type(guardrail).__name__} has no name: set its `name` attribute.")
    if not (guardrail.checks_input or guardrail.checks_output):
        raise ValueError(f"The guardrail {name} checks nothing: override check_input or check_output.")
    if guardrail.flags_only and (guardrail.can_sanitize or guardrail.fail_closed):
        raise ValueError(f"The guardrail {name} only flags, so it cannot set can_sanitize or fail_closed.")
    if guardrail.checks_chunks and not guardrail.flags_only:
        raise ValueError(f"The guardrail {name} checks chunks, which are already on screen: set flags_only too.")
