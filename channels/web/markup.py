"""Cards as HTML. `Markup.format` escapes whatever is put into one."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from channels.content import Button, Card, Fact
from channels.markdown.html import link, tag

_DIFF_TAGS = {"+": "ins", "-": "del"}
_joined = Markup().join


def card_html(card: Card) -> Markup:
    look = card.tone if card.purpose == "request" else card.purpose
    parts = (
        tag("h3", card.title),
        Markup('<p class="summary">{}</p>').format(card.summary) if card.summary else "",
        _facts("arguments", card.arguments),
        _facts("context", card.context),
        tag("details", tag("summary", "Details") + _facts("details", card.details)) if card.details else "",
        Markup('<p class="status">{}</p>').format(card.status),
        Markup('<div class="buttons">{}</div>').format(_joined(map(_button, card.buttons))) if card.buttons else "",
    )
    return Markup('<section class="card {}">{}</section>').format(look, _joined(parts))


def _facts(kind: str, facts: Sequence[Fact]) -> Markup:
    rows = _joined(tag("dt", fact.name) + tag("dd", _value(fact)) for fact in facts)
    return Markup('<dl class="{}">{}</dl>').format(kind, rows) if facts else Markup()


def _value(fact: Fact) -> Markup:
    """`bdi` keeps right-to-left text from reordering what stands beside it."""
    text = _diff(fact.value) if fact.language == "diff" else escape(fact.value)
    remark = tag("small", fact.remark) if fact.remark else ""
    return link(fact.link, tag("bdi", text) if fact.quoted else text) + remark


def _diff(text: str) -> Markup:
    lines = text.split("\n")
    return Markup("\n").join(tag(_DIFF_TAGS[line[0]], line) if line[:1] in _DIFF_TAGS else line for line in lines)


def _button(button: Button) -> Markup:
    return Markup('<button type="button" class="{0.style}" data-press="{0.value}">{0.label}</button>').format(button)
