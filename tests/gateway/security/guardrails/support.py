import json
from datetime import UTC, datetime

from gateway.security.guardrails.interface import GuardrailContext
from gateway.security.guardrails.runner import GuardrailRunner

NOW = datetime(2026, 1, 2, 3, 4, 5, 678901, tzinfo=UTC)
CONTEXT = GuardrailContext("clerk", "ana", "test:room", request="Where is order 7?")


def screen_of(*guardrails):
    return GuardrailRunner(guardrails, lambda: NOW)


def outcomes(screened):
    return [(finding.action, finding.code) for finding in screened.findings]


class Model:
    """An `ask` with one answer: text, an object to send as JSON, or an error to raise."""

    def __init__(self, answer):
        self.answer, self.prompts, self.material = answer, [], []

    async def __call__(self, system, user):
        self.prompts.append(system)
        self.material.append(json.loads(user))
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer if isinstance(self.answer, str) else json.dumps(self.answer)
