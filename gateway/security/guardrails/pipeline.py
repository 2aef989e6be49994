"""The classifier and the auditor, as one guardrail."""

from gateway.security.guardrails.auditor import Auditor
from gateway.security.guardrails.classifier import Classifier
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.scanning import scan
from gateway.security.guardrails.verdicts import MODEL_TIMEOUT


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
