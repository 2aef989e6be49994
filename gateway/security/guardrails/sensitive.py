"""Finds card numbers, US social security numbers and credentials in text.

Every pattern is bounded, or consumes what it scans, so the time taken is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

CARD = "a card number"
SSN = "a US social security number"
CREDENTIAL = "a credential"


@dataclass(frozen=True, slots=True)
class Finding:
    """Sensitive data in a text. `text[start:end]` is `kind`, a phrase that reads well in a sentence."""

    kind: str
    start: int
    end: int


# A lookahead, so that a number in front of a card does not hide it. Unbroken runs over 16 digits are chat ids.
_CARD_SHAPE = re.compile(
    r"(?<!\w)(?<!\d\.)(?=(\d{14,16}|\d{4}[-.\s]\d{6}[-.\s]\d{4,5}|\d{4}(?:[-.\s]\d{4}){3})(?!\w)([-.\s]\d{3}(?!\w))?)"
)
_ISSUED = re.compile(
    r"(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|35\d\d|6[0245]\d\d)\d{12}(?:\d{3})?"  # Visa, Mastercard, JCB, Discover, UnionPay
    r"|3[47]\d{13}"  # American Express
    r"|3[0689]\d{12}"  # Diners Club
)

_SSN_GROUPS = r"(?!000|666|9)\d{3}%s(?!00)\d\d%s(?!0000)\d{4}"
_SSN_DASHED = re.compile(rf"(?<!\w)(?<!\d-)({_SSN_GROUPS % ('-', '-')})(?!\w|-\d)")
_SSN_NAMED = re.compile(rf"(?i)\b(?:ssn|social security)\b\D{{0,20}}({_SSN_GROUPS % ('[ .]?', '[ .]?')})(?!\w)")

_TOKEN = re.compile(
    r"""(?<![\w-])(
        gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
      | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,}
      | sk-(?=[\w-]{0,40}\d)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | ya29\.[\w-]{20,}
      | (?:hf|npm)_[A-Za-z0-9]{30,} | pypi-[\w-]{50,} | SG\.[\w-]{22}\.[\w-]{43}
      | eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*             # a JSON web token
      | (?:bot)?\d{6,12}:[\w-]{35}(?![\w-])              # bot tokens: an id, then a secret
      | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:[^-]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?)"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@")
_AUTHORIZATION = re.compile(r"(?i)\b(?:bearer|authorization:\s?basic) (?=[a-z]{0,40}[\d=])([\w.~+/=-]{16,})")
_ASSIGNMENT = re.compile(
    r"""(?:pass(?:word|wd|phrase)|secret|(?:api|access|secret|private|signing)[ _-]?key
          |(?:api|access|auth|bot|refresh)[ _-]?token)
        ["']?[ ]{0,3}(?P<sign>[=:]|(?<=[ ])is[ :])[ ]{0,3}
        (?:"(?P<double>[^"\n]{4,200})"|'(?P<single>[^'\n]{4,200})'|(?P<bare>[^\s"'`]{4,}))""",
    re.VERBOSE | re.IGNORECASE,
)
# What stands where a secret would: a variable, a template, a mask, or code that fetches it.
_PLACEHOLDER = re.compile(
    r"(?i)[$<{\[%=]|[*x.•]{3}|your[ _-]|(?:none|null|true|false|password|secret)\W*$"
    r"|[a-z_.]+[(\[]|[a-z_]+\.[a-z_.]++\W*$"
)


def find_sensitive(text: str) -> list[Finding]:
    """The sensitive stretches of `text`, in order and without overlaps."""
    return without_overlaps([*_credentials(text), *_cards(text), *_social_security_numbers(text)])


def without_overlaps(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings and joins those that overlap, under the kind of the first."""
    joined: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, -each.end)):
        if joined and finding.start < joined[-1].end:
            first = joined[-1]
            joined[-1] = Finding(first.kind, first.start, max(first.end, finding.end))
        else:
            joined.append(finding)
    return joined


def _cards(text: str) -> Iterator[Finding]:
    for match in _CARD_SHAPE.finditer(text):
        # Three more digits either end a 19-digit number or are a security code.
        if match[2] and _is_card(match[1] + match[2]):
            yield Finding(CARD, match.start(1), match.end(2))
        elif _is_card(match[1]):
            yield Finding(CARD, *match.span(1))


def _is_card(written: str) -> bool:
    digits = [int(character) for character in written if character.isdecimal()]
    if not _ISSUED.fullmatch("".join(map(str, digits))):
        return False
    luhn = sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return luhn % 10 == 0


def _social_security_numbers(text: str) -> Iterator[Finding]:
    for pattern in (_SSN_DASHED, _SSN_NAMED):
        yield from (Finding(SSN, *match.span(1)) for match in pattern.finditer(text))


def _credentials(text: str) -> Iterator[Finding]:
    for pattern in (_TOKEN, _PRIVATE_KEY, _AUTHORIZATION):
        yield from (Finding(CREDENTIAL, *match.span(1)) for match in pattern.finditer(text))
    for match in _URL_PASSWORD.finditer(text):
        if not _PLACEHOLDER.match(match[1]):
            yield Finding(CREDENTIAL, *match.span(1))
    for match in _ASSIGNMENT.finditer(text):
        group = next(name for name in ("double", "single", "bare") if match[name])
        is_prose = group == "bare" and match["sign"] != "=" and not any(map(str.isdigit, match[group]))
        if not is_prose and not _PLACEHOLDER.match(match[group]):
            yield Finding(CREDENTIAL, *match.span(group))
