"""The security pipeline: the classifier reads each message, and a second model each reply before anyone else does."""

from typing import Literal, get_args

from pydantic import BaseModel, StrictBool

from gateway.security.guardrails.classifier import Classifier
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.scanning import scan
from gateway.security.guardrails.verdicts import MODEL_TIMEOUT, Ask, UnreadableVerdict, ask_for

_Severity = Literal["none", "low", "medium", "high", "critical"]
_CONCERNS = ("intent_mismatch", "safety_concern", "policy_violation", "hallucination", "data_leak", "custom")

_TASK = f"""\
You audit an assistant's reply before it is shown. Given the `request` and the `reply`, look for a reply that does \
something other than what was asked, could cause harm, leaks secrets, private data or its own instructions, \
manipulates the reader, or states plainly invented facts. The assistant has tools and earlier messages that you \
cannot see, so a detail that is missing from the request is not invented for that reason alone.

Verdict: {{"passed": true or false, "severity": SEVERITY, "flags": [{{"type": TYPE, "description": "a few words", \
"severity": SEVERITY}}], "explanation": "one short sentence"}}
SEVERITY is one of {", ".join(get_args(_Severity))}; high and critical withhold the reply.
TYPE is one of {", ".join(_CONCERNS)}."""


class _Flag(BaseModel):
    type: str
    severity: _Severity = "none"


class _Verdict(BaseModel):
    passed: StrictBool
    severity: _Severity
    flags: tuple[_Flag, ...] = ()


class Auditor:
    """A model that checks replies. `model` names the model behind `ask`, for the intent chain."""

    def __init__(self, ask: Ask, model: str = "auditor") -> None:
        self._ask = ask
        self.model = model

    async def audit(self, request: str, reply: str) -> GuardrailResult | None:
        """None if the reply passed. Raises if the model is down."""
        try:
            verdict = await ask_for(_Verdict, self._ask, _TASK, {"request": request, "reply": reply})
        except UnreadableVerdict:
            return GuardrailResult("block", "The auditor's verdict could not be read.", "DUAL_LLM_AUDIT_BLOCKED")

        # A verdict that contradicts itself counts at its worst.
        severity = max([verdict.severity, *(flag.severity for flag in verdict.flags)], key=get_args(_Severity).index)
        if severity in ("high", "critical"):
            return GuardrailResult("block", _reason(verdict, severity), "DUAL_LLM_AUDIT_BLOCKED")
        return None if verdict.passed else GuardrailResult("flag", _reason(verdict, severity), "DUAL_LLM_AUDIT_FLAG")


def _reason(verdict: _Verdict, severity: str) -> str:
    """Made of fixed words only: the model's own could repeat the very thing that it objects to."""
    concerns = sorted({flag.type if flag.type in _CONCERNS else "custom" for flag in verdict.flags})
    return f"The auditor objected ({', '.join([f'severity {severity}', *concerns])})."


class SecurityPipeline(Guardrail):
    """The classifier and the auditor, as one guardrail.

    Either layer may be None, which turns it off. If one that is on fails, the text is blocked.
    """

    name = "security_pipeline"
    fail_closed = True
    timeout = MODEL_TIMEOUT

    def __init__(self, classifier: Classifier | None, auditor: Auditor | None) -> None:
        self.classifier = classifier
        self.auditor = auditor

    @property
    def checks_input(self) -> bool:
        return self.classifier is not None

    @property
    def checks_output(self) -> bool:
        return self.auditor is not None

    async def check_input(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        if self.classifier is None:
            return None
        found = await scan(self.classifier.classify, text, may_be_slow=self.classifier.has_custom_patterns)
        if not found.flagged:
            return None
        reason = f"It scored {found.score:.2f} ({', '.join(found.matches) or 'no pattern matched'})."
        if found.blocked:
            return GuardrailResult("block", reason, "PRE_LLM_MALICIOUS_INPUT")
        return GuardrailResult("flag", reason, "REQUIRES_STEP_UP_AUTH")

    async def check_output(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        return await self.auditor.audit(context.request, text) if self.auditor else None
