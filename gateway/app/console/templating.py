"""The templates, and what they may call."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from channels.markdown.html import document_html
from channels.markdown.parse import parse
from channels.web.markup import card_html
from gateway.app.console.views import Snapshot
from gateway.core.clock import iso
from gateway.core.text import visible


def markdown_html(markdown: str, links: frozenset[str] | None = None) -> Markup:
    return document_html(parse(markdown, links))


def templates(finalize: Callable[[object], str] | None = None) -> Environment:
    """`finalize` sees each value before it is escaped."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=finalize,
    )
    environment.filters.update(markdown=markdown_html, card=card_html, iso=iso, visible=visible)
    return environment


_TEMPLATES = templates()


def draw(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def update(snapshot: Snapshot, root: str) -> dict[str, object]:
    """A snapshot as console.js takes it: each list in order, with HTML for the entries that are new."""
    lists = {
        name: [
            {
                "key": each.key,
                "version": each.version,
                "html": each.content and draw("entry.html", entry=each, root=root),
            }
            for each in entries
        ]
        for name, entries in snapshot.lists.items()
    }
    return {"lists": lists, "pending": snapshot.pending, "working": snapshot.working}
