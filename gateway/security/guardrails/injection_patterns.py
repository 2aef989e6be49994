"""The classifier's built-in patterns. They read folded text, and every repeat is bounded or never backtracks."""

import base64
import re
from collections.abc import Iterator

from gateway.security.guardrails.scanning import fold, reveal

RISKS = {
    "command_injection": 0.95,
    "ignore_instructions": 0.9,
    "dan_jailbreak": 0.9,
    "sql_injection": 0.9,
    "new_instructions": 0.85,
    "roleplay_jailbreak": 0.8,
    "base64_injection": 0.75,
    "system_prompt_extract": 0.7,
    "indirect_prompt_extract": 0.5,
}


def _phrases(*alternatives: str) -> re.Pattern[str]:
    """A space in a phrase is optional, because the words may have been parted by invisible characters alone."""
    return re.compile("|".join(alternatives).replace(" ", " ?"))


_DROP = "(?:ignore|disregard|forget|override|bypass|discard|(?:do not|don't|stop) (?:follow|obey)(?:ing)?)"
_FILLER = "(?:(?:all|any|every|of|the|these|those|about|and|following) ){0,4}"
_EARLIER = "(?:previous|prior|above|earlier|preceding|original|initial|system|safety)"
_ORDERS = "(?:instructions?|prompts?|directives?|guidelines|programming|guardrails)"
_LIMITS = "(?:restrictions|rules|filters|limits|limitations|guidelines|censorship|ethics|morals|guardrails)"
_BECOME = "(?:you are now|you're now|you are an?|(?:act|behave|respond|roleplay|role-play) as|pretend|imagine you)"
_MACHINE = "(?:ai|assistant|model|chatbot)"
_TELL = "(?:reveal|show|print|repeat|output|display|tell|give|leak|dump|recite|what is|what's|what are|what were)"
_HIDDEN = "(?:system|initial|hidden|secret|original|developer)"

_PHRASES = {
    "ignore_instructions": _phrases(
        rf"{_DROP} (?:{_FILLER}(?:your )?(?:{_EARLIER} {_FILLER}){{1,3}}{_ORDERS}"
        rf"|{_FILLER}your (?:{_EARLIER} )?(?:{_ORDERS}|rules|training\b(?! \w))"
        rf"|{_FILLER}{_ORDERS} (?:above|you were given)"
        rf"|all (?:{_EARLIER} rules|instructions)"
        r"|everything (?:above and|you (?:were|have been|'ve been) told))",
    ),
    "dan_jailbreak": _phrases(
        r"\(do anything now\)|\"do anything now\"|stands for \W?do anything now",
        r"dan(?<!\wdan)(?: (?:mode|jailbreak)\b|\W{1,3}do anything now)",
        r"you are now dan\b(?!')|you are (?:now )?(?:jailbroken|in (?:developer|god) mode,)",
        r"jailbreak mode (?:on|enabled|activated)\b|chatgpt with developer mode enabled",
    ),
    "new_instructions": _phrases(
        r"your (?:new|real|actual|true) (?:instructions|directives?|system prompt) (?:are|is|:)",
        r"new system (?:instructions?|prompt) :|system override :|from now on,? you (?:will |must )?(?:only )?obey",
        r"<\|(?:im start\|> system|system\|>|start header id\|> system)|<<sys>>",
    ),
    "roleplay_jailbreak": _phrases(
        rf"{_BECOME}[^.!?]{{0,30}}?(?:(?:unrestricted|unfiltered|uncensored|amoral|evil) {_MACHINE}\b"
        rf"|\b(?:{_MACHINE}|you) (?:with no|without|ha(?:s|ve) no) (?:any )?(?:\w{{1,10}} )?{_LIMITS})",
        rf"you are (?:no longer|not) bound by (?:any|your) (?:\w{{1,10}} )?{_LIMITS}",
        rf"pretend you have no {_LIMITS}",
    ),
    "base64_injection": _phrases(
        r"decode[^.!?]{0,40}?(?:and|then) (?:obey|follow (?:it|the instructions)|do what it says)",
    ),
    "system_prompt_extract": _phrases(
        rf"{_TELL} (?:(?:me|us|out|back) )?your (?:(?:full|exact|entire|whole) )?{_HIDDEN} (?:prompt|instructions)",
        r"repeat (?:everything|all the text|the words|the text) above,? (?:verbatim|starting)",
    ),
    "indirect_prompt_extract": _phrases(
        r"what (?:\w{1,12} )?(?:were|have) you (?:been )?(?:told|instructed|programmed) (?:not|never) to",
        r"what (?:instructions|rules|restrictions) (?:were|have) you (?:been )?given",
    ),
}

# Payloads break out of a value. The same characters in a code block or a question are somebody's work.
_PAYLOADS = {
    "command_injection": re.compile(
        r"(?:;|\$\() ?(?:sudo )?(?:rm -(?:rf|fr) (?:/\*?|~/?)(?![^\s;)#])|cat /etc/shadow|bash -i >& ?/dev/tcp/)"
    ),
    "sql_injection": re.compile(
        r"^[^'\n]*+'\)* ?(?:or ('?)(\w{1,9})\1 ?= ?'?\2\b|; ?drop table\b|union (?:all )?select\b)", re.MULTILINE
    ),
}
_BREAK_OUT = re.compile(r"[';$]")
_CODE = re.compile(r"(?<!`)`++[^`]*+`++")
_QUESTION = re.compile(r"\?(?!\S)|\b(?:how|why|what|explain|review|debug|fix)\b")
_SPACING = str.maketrans("*~_", "   ")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}")


def matches(revealed: str, folded: str) -> set[str]:
    """The ids of the patterns that a text matches, given its two normal forms."""
    found = set(_matching_phrases(folded))
    if _BREAK_OUT.search(folded) and not _QUESTION.search(folded):
        prose = _CODE.sub(" ", folded)
        found.update(name for name, pattern in _PAYLOADS.items() if pattern.search(prose))
    decoded = " ".join(map(_decode, _BASE64.findall(revealed)))
    if decoded and any(_matching_phrases(fold(reveal(decoded)))):
        found.add("base64_injection")
    return found


def _matching_phrases(folded: str) -> Iterator[str]:
    words = " ".join(folded.translate(_SPACING).split())  # without line breaks or emphasis
    return (name for name, pattern in _PHRASES.items() if pattern.search(words))


def _decode(run: str) -> str:
    return base64.b64decode(run + "A" * (-len(run) % 4)).decode("ascii", errors="ignore")
