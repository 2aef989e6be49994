"""Asks a model whether a reply's claims follow from the tool results of its turn."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gateway.core.settings import AnyCase, Settings
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.verdicts import MODEL_TIMEOUT, Ask, ask_for

_TASK = """\
You check an assistant's `reply` against the `sources` that it consulted to answer a `request`. Look at each claim \
of fact: names, numbers, dates, quotations, and what was or was not done. Opinions, questions, common knowledge, \
correct arithmetic and what the request itself says need no source.

Verdict: {"contradicted": [claims that a source contradicts], "unsupported": [claims that no source backs]}
Give each claim in a few words, and at most three in each list. Both lists are empty if the reply is sound."""


class GroundingOptions(Settings):
    action: Annotated[Literal["block", "flag"], AnyCase] = "flag"
    """What happens to a reply that its sources do not support."""
    max_source_characters: int = Field(default=24_000, ge=100)
    """How much of the sources the checker reads."""


class _Verdict(BaseModel):
    contradicted: list[str]
    unsupported: list[str]


class Grounding(Guardrail):
    name = "grounding"
    timeout = MODEL_TIMEOUT

    def __init__(self, options: GroundingOptions, ask: Ask) -> None:
        self._options = options
        self._ask = ask
        self.flags_only = options.action == "flag"

    async def check_output(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        if not context.sources:
            return None
        sources = _shortened(context.sources, self._options.max_source_characters)
        material = {"request": context.request, "sources": sources, "reply": text}
        verdict = await ask_for(_Verdict, self._ask, _TASK, material)
        if not verdict.contradicted and not verdict.unsupported:
            return None
        reason = (
            f"The sources contradict {len(verdict.contradicted)} of its claims "
            f"and do not support {len(verdict.unsupported)}."
        )
        return GuardrailResult(self._options.action, reason, "UNGROUNDED")


def _shortened(sources: Sequence[str], budget: int) -> list[str]:
    """Shares the budget evenly, and passes on what short sources do not need, so one long page crowds out none."""
    for seen, length in enumerate(sorted(map(len, sources))):
        share = budget // (len(sources) - seen)
        if length > share:
            return [source[:share] for source in sources]
        budget -= length
    return list(sources)
