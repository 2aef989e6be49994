"""How the reports' templates write their values."""

import json

from jinja2 import Environment
from markupsafe import Markup

from gateway.app.console.reports.audit_search import text_of
from gateway.app.console.templating import templates
from gateway.core.clock import format_duration
from gateway.core.people import OPERATOR
from gateway.core.text import visible
from gateway.features.usage.caps import dollars
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.damage import time_of
from gateway.storage.audit.query import Entry

_THOUSANDS = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


def report_templates(runtime: Runtime) -> Environment:
    """Every value is masked on its way out, so no template can forget to."""

    def inert(value: object) -> str:
        return value if isinstance(value, Markup) else visible(runtime.secrets.mask(str(value)))

    def brief(text: str, most: int) -> str:
        """Masked before it is cut, since half a secret would not be recognised."""
        masked = runtime.secrets.mask(text)
        return masked if len(masked) <= most else f"{masked[:most].rstrip()}…"

    def moment(at: float | str) -> str:
        if (seconds := time_of(at) if isinstance(at, str) else at) is None:
            return brief(str(at), 40)  # a damaged entry's
        local = runtime.project.local_time(seconds)
        return f"{local.day} {local:%b %Y, %H:%M:%S}"

    def person(id: object) -> object:
        """By their name in `people`. A list is taken one by one, and anything else is left as it is."""
        if isinstance(id, list):
            return list(map(person, id))
        return OPERATOR.name if id == OPERATOR.id else runtime.project.people.key(id) if isinstance(id, str) else id

    environment = templates(finalize=inert)
    environment.filters.update(brief=brief, moment=moment, person=person)
    environment.filters.update(dollars=dollars, span=span, compact=compact, cost=cost, words=words, written=written)
    environment.filters.update(number="{:,.0f}".format, percent="{:.0%}".format)
    return environment


def span(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    return format_duration(round(seconds) if seconds < 3600 else round(seconds / 60) * 60)


def compact(number: float) -> str:
    size, letter = next(((size, letter) for size, letter in _THOUSANDS if number >= size), (1, ""))
    return f"{round(number / size, 1):g}{letter}"


def cost(usd: float | None, unpriced_calls: int) -> str:
    """A model of unknown price is never shown as free."""
    if unpriced_calls:
        return f"over {dollars(usd)}" if usd else "unknown"
    return dollars(usd or 0)


def words(entry: Entry) -> str:
    return text_of(entry["action"], entry["text"])


def written(value: object, indent: int | None = None) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return (" " if all(str(each).endswith(".") for each in value) else ", ").join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)
