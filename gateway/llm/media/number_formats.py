"""A cell's value as its spreadsheet shows it. The format codes are those of ECMA-376, part 1, 18.8.31."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|general|y+|m+|d+|h+|s+|[#0?.][#0?,.]*(?:e[+-]0+)?|.', re.I)
# Excel shows these two in the order of its user's region, which the file does not record.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_STRFTIME = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d", "ddd": "%a", "dddd": "%A"}


def shown(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, _sections(code))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        sign = "-" * (value < timedelta())
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in code.lower())
    if isinstance(value, time):
        value = datetime.combine(date.min, value)
    if isinstance(value, date):
        return _moment(value, _sections(_REGIONAL.get(code, code))[0])
    return "" if value is None else str(value)


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, and then any for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _number(value: float, sections: list[list[str]]) -> str:
    """Fractions, conditions and patterns in several pieces give the plain number, which is never wrong."""
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens, plain = sections[index], f"{value:.15g}"
    patterns = [token for token in tokens if re.match(r"\.?[#0?]", token)]
    if len(patterns) != 1 or any(re.match(r"\[[<>=]", token) for token in sections[0]):
        return plain
    digits = _digits(abs(Decimal(plain)) * 100 ** tokens.count("%"), patterns[0])
    text = "".join(digits if token == patterns[0] else _literal(token) for token in tokens).strip()
    # Where only its colour shows that a number is negative, text needs the sign.
    return f"-{text}" if value < 0 and not (index and re.search("[-−(]", text)) else text


def _digits(amount: Decimal, pattern: str) -> str:
    pattern, scientific, _ = pattern.lower().partition("e")
    whole, _, fraction = pattern.rstrip(",").partition(".")
    if scientific:
        return f"{float(amount):.{len(fraction)}E}"
    amount /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    with localcontext(rounding=ROUND_HALF_UP):
        left, _, right = f"{amount:{',' * (',' in whole)}.{len(fraction)}f}".partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    return left.zfill(whole.count("0")) + f".{right}" * bool(right)


def _moment(value: date, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    units = "".join(code[0] if code[0] in "ymdhs" else "" for code in codes)
    if not units:
        return str(value)
    pieces, at = [], 0
    for token, code in zip(tokens, codes, strict=True):
        if code[0] not in "ymdhs":
            pieces.append(value.strftime("%p") if code == "am/pm" else _literal(token))
            continue
        is_minute = code in ("m", "mm") and (units[:at].endswith("h") or units[at + 1 :].startswith("s"))
        clock = "%M" if is_minute else {"h": "%I" if "am/pm" in codes else "%H", "s": "%S"}.get(code[0])
        text = value.strftime(clock or _STRFTIME.get(code) or _STRFTIME[code[0] * (2 if len(code) == 1 else 4)])
        pieces.append(text.removeprefix("0") if len(code) == 1 else text)
        at += 1
    return "".join(pieces).strip()


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its region, as in [$€-407]
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*@" else token.strip('"') if token[0] == '"' else token.removeprefix("\\")
