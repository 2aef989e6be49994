"""Replaces personal data and credentials with a note of what was there."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from pydantic import Field

from gateway.core.settings import AnyCase, Many, Settings
from gateway.security.guardrails.interface import Guardrail, GuardrailContext, GuardrailResult
from gateway.security.guardrails.scanning import scan
from gateway.security.guardrails.sensitive import CARD, CREDENTIAL, SSN, Finding, find_sensitive, without_overlaps

_Kind = Literal["card", "ssn", "credential", "email", "phone", "iban"]

_DESCRIPTIONS: dict[_Kind, str] = {
    "card": CARD,
    "ssn": SSN,
    "credential": CREDENTIAL,
    "email": "an email address",
    "phone": "a phone number",
    "iban": "a bank account number",
}

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_PHONE = re.compile(
    r"(?<![\w+])(?:\+[1-9](?:[ .()-]{0,2}\d){8,14}"  # international
    r"|(?<!\d[.-])(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})(?!\w|[.-]\d)"  # North American
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_SHORTEST_IBAN = 15


class RedactionOptions(Settings):
    kinds: Many[Annotated[_Kind, AnyCase]] = Field(default=get_args(_Kind), min_length=1)
    """What is redacted."""
    check: Annotated[Literal["input", "output", "both"], AnyCase] = "both"
    """Which texts are checked."""


class Redaction(Guardrail):
    name = "redaction"
    can_sanitize = True
    fail_closed = True

    def __init__(self, options: RedactionOptions) -> None:
        self._wanted = {_DESCRIPTIONS[kind] for kind in options.kinds}
        self._check = options.check

    @property
    def checks_input(self) -> bool:
        return self._check != "output"

    @property
    def checks_output(self) -> bool:
        return self._check != "input"

    async def check_input(self, text: str, context: GuardrailContext) -> GuardrailResult | None:
        return await scan(self._redact, text)

    check_output = check_input

    def _redact(self, text: str) -> GuardrailResult | None:
        found = [*find_sensitive(text), *_contact_details(text), *_ibans(text)]
        findings = without_overlaps(finding for finding in found if finding.kind in self._wanted)
        if not findings:
            return None
        pieces, position = [], 0
        for finding in findings:
            pieces += [text[position : finding.start], f"[redacted: {finding.kind}]"]
            position = finding.end
        kinds = ", ".join(dict.fromkeys(finding.kind for finding in findings))
        return GuardrailResult("sanitize", f"It held {kinds}.", "REDACTED", "".join(pieces) + text[position:])


def _contact_details(text: str) -> Iterator[Finding]:
    yield from (Finding(_DESCRIPTIONS["email"], *match.span()) for match in _EMAIL.finditer(text))
    yield from (Finding(_DESCRIPTIONS["phone"], *match.span()) for match in _PHONE.finditer(text))


def _ibans(text: str) -> Iterator[Finding]:
    for match in _IBAN.finditer(text):
        written = match[0]
        while written and not _is_iban(written.replace(" ", "")):
            written = written.rpartition(" ")[0]  # the last group may be a word that follows it, such as EUR
        if written:
            yield Finding(_DESCRIPTIONS["iban"], match.start(), match.start() + len(written))


def _is_iban(compact: str) -> bool:
    digits = "".join(str(int(character, 36)) for character in compact[4:] + compact[:4])
    return len(compact) >= _SHORTEST_IBAN and int(digits) % 97 == 1
