"""The days that a question names, in English or as an ISO date."""

import contextlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import regex

YEARS_BACK = 5  # for a date that has no year
MOST_PERIODS = 10

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r",? (?P<year>\d{4})"
# A month needs a number or a preposition beside it, since `may` and `march` are verbs too.
_DATE = regex.compile(
    rf"""\b(?:(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d)|{_DAY}\ (?:of\ )?{_MONTH}(?:{_YEAR})?"""
    rf"""|{_MONTH}\ {_DAY}(?:{_YEAR})?|{_MONTH}{_YEAR}|(?<=\b(?:in|of|during|last|early|late)\ ){_MONTH})\b"""
)
_RELATIVE = regex.compile(r"\b(?:yesterday|last week|last month)\b")


class Period(NamedTuple):
    """A span of time, in seconds since the epoch."""

    start: float
    end: float


def periods(question: str, now: datetime) -> list[Period]:
    """In the time zone of `now`."""
    days = list(_days(" ".join(question.casefold().split()), now.date()))[:MOST_PERIODS]
    return [Period(*(datetime.combine(day, time(), now.tzinfo).timestamp() for day in pair)) for pair in days]


def _days(text: str, today: date) -> Iterator[tuple[date, date]]:
    """Each first day, and the day after the last."""
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    relative = {
        "yesterday": (today - timedelta(1), today),
        "last week": (monday - timedelta(7), monday),
        "last month": ((first - timedelta(1)).replace(day=1), first),
    }
    yield from (relative[words] for words in _RELATIVE.findall(text))
    for found in _DATE.finditer(text):
        name = found["month"]
        month = int(name) if name.isdigit() else [each[:3] for each in _MONTHS].index(name[:3]) + 1
        for year in [int(found["year"])] if found["year"] else range(today.year, today.year - YEARS_BACK, -1):
            with contextlib.suppress(ValueError, OverflowError):  # there is no such day
                start = date(year, month, int(found["day"] or 1))
                yield start, start + timedelta(1) if found["day"] else (start + timedelta(31)).replace(day=1)
