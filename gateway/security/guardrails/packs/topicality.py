"""Keeps a seed to its subjects, by asking a model what a text is about."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, StrictBool, StringConstraints, model_validator

from gateway.core.settings import AnyCase, Many, Settings
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.signed_output import stringify
from gateway.security.guardrails.verdicts import MODEL_TIMEOUT, Ask, ask_for

_Topic = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_TASK = """\
You decide what a `text` from a chat is about.
Allowed topics: {allowed}
Forbidden topics: {forbidden}

Verdict: {{"forbidden": true or false, "off_topic": true or false}}
`forbidden` is true if any part of the text takes up a forbidden topic; declining to discuss one does not count.
`off_topic` is true if the text has a clear subject and that subject is not allowed. Greetings, thanks and short \
follow-ups such as "yes, the second one" have no subject of their own."""


class TopicalityOptions(Settings):
    allowed: Many[_Topic] = ()
    """The only subjects that are on topic."""
    forbidden: Many[_Topic] = ()
    """Subjects that are always refused."""
    action: Annotated[Literal["block", "flag"], AnyCase] = "block"
    """What happens to a text that is off topic."""
    check: Annotated[Literal["input", "output", "both"], AnyCase] = "input"
    """Which texts are checked."""

    @model_validator(mode="after")
    def _names_topics(self) -> Self:
        if not self.allowed and not self.forbidden:
            raise ValueError("it needs `allowed` or `forbidden` topics, as in {name: topicality, allowed: [orders]}")
        return self


class _Verdict(BaseModel):
    forbidden: StrictBool
    off_topic: StrictBool


class Topicality(Guardrail):
    name = "topicality"
    timeout = MODEL_TIMEOUT

    def __init__(self, options: TopicalityOptions, ask: Ask) -> None:
        self._options = options
        self._ask = ask
        self._task = _TASK.format(
            allowed=stringify(options.allowed) if options.allowed else "any", forbidden=stringify(options.forbidden)
        )
        self.flags_only = options.action == "flag"

    @property
    def checks_input(self) -> bool:
        return self._options.check != "output"

    @property
    def checks_output(self) -> bool:
        return self._options.check != "input"

    async def check_input(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        options = self._options
        verdict = await ask_for(_Verdict, self._ask, self._task, {"text": text})
        if verdict.forbidden and options.forbidden:
            return GuardrailResult(options.action, "It is about a forbidden topic.", "FORBIDDEN_TOPIC")
        if verdict.off_topic and options.allowed:
            return GuardrailResult(options.action, f"It is not about {' or '.join(options.allowed)}.", "OFF_TOPIC")
        return None

    check_output = check_input
