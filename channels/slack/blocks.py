"""The blocks and attachments of an incoming message, as mrkdwn: the form of its `text`, so that both are read alike."""

import html
from collections.abc import Iterator
from typing import Any

from channels.describing import labelled, lines, linked, unseen
from channels.slack.api import Json

# The keys that hold what a block or an element shows, in the order in which it shows them.
_SHOWN = (
    *("hero_image", "title", "rich_text_title", "subtitle", "caption", "label", "name", "author_name", "text", "body"),
    *("description", "details", "fields", "elements", "element", "child_blocks", "block", "items", "tasks", "rows"),
    *("output", "sources", "status", "accessory", "subtext", "hint", "actions"),
)
_CHOICES = ("placeholder", "options")
_CHOSEN = ("initial_option", "initial_options", "initial_value", "initial_date", "initial_time")
_PARAGRAPHS = {"rich_text_section": "{}", "rich_text_quote": "&gt; {}", "rich_text_preformatted": "```{}```"}
_TABLES = ("table", "data_table")


def body(raw: Json) -> str:
    """A message's text and blocks. Either often repeats the other, and is then given once."""
    text = raw.get("text") or ""
    typed = _letters(text)
    shown = _read([block for block in raw.get("blocks") or () if not (text and _repeats(block, typed))])
    return shown if typed and typed in _letters(shown) else lines(text, shown)


def is_pasted(attachment: Json) -> bool:
    """Whether it is a table that the author pasted, and so their own words."""
    blocks = attachment.get("blocks")
    return bool(blocks) and not _is_unfurled(attachment) and all(block.get("type") in _TABLES for block in blocks or ())


def is_preview(attachment: Json) -> bool:
    """Whether it is what a web page says of itself, rather than a Slack message or an app's card."""
    return _is_unfurled(attachment) and not (_is_shared(attachment) or attachment.get("is_app_unfurl"))


def attachment(raw: Json) -> str:
    if is_preview(raw):
        return unseen("link preview")
    forwarded = (entry.get("message", {}).get("blocks") or () for entry in raw.get("message_blocks") or ())
    author = raw.get("author_name") or raw.get("author_subname")
    shown = lines(
        raw.get("pretext"),
        labelled("shared message", author and f"by {author}") if _is_shared(raw) else author,
        linked(raw.get("title"), raw.get("title_link")),
        body({"text": raw.get("text"), "blocks": [*(raw.get("blocks") or ()), *(b for bs in forwarded for b in bs)]}),
        *(": ".join(map(str, _present(field, "title", "value"))) for field in raw.get("fields") or ()),
        *map(attachment, raw.get("attachments") or ()),
        raw.get("image_url") and unseen("image"),
        _read(raw.get("actions")),
        raw.get("footer"),
    )
    return shown or str(raw.get("fallback") or "")


def _is_shared(attachment: Json) -> bool:
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _is_unfurled(attachment: Json) -> bool:
    return any(attachment.get(key) for key in ("from_url", "original_url", "is_app_unfurl")) or _is_shared(attachment)


def _read(node: Any) -> str:
    """Slack adds kinds of block often, so one that is not named here is searched for the usual keys."""
    if isinstance(node, list):
        return lines(*map(_read, node))
    if not isinstance(node, dict):
        return "" if node is None else html.escape(str(node), quote=False)
    return _text(node) or _widget(node) or _read(_present(node, *_SHOWN)) or _unknown(node)


def _text(node: Json) -> str | None:
    match node:
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "plain_text", "text": str(text)}:
            return _read(html.unescape(text))
        case {"type": "raw_number"}:
            return _read(node.get("text") or node.get("value"))
        case {"type": kind, "elements": list(spans)} if kind in _PARAGRAPHS:
            return _PARAGRAPHS[kind].format("".join(map(_span, spans)))
        case {"type": "rich_text_list", "elements": list(items)}:
            indent, first = "    " * min(node.get("indent", 0), 8), node.get("offset", 0) + 1
            marks = (f"{first + n}." if node.get("style") == "ordered" else "•" for n in range(len(items)))
            return lines(*(f"{indent}{mark} {_read(item)}" for mark, item in zip(marks, items, strict=True)))
        case {"type": "url", "url": str(url)}:
            return linked(_read(node.get("text")), _read(url))
    return None


def _widget(node: Json) -> str | None:
    match node:
        case {"type": kind, "rows": list(rows)} if kind in _TABLES:
            cells = ([_read(cell).replace("\n", " ") for cell in row] for row in rows)
            return lines(_read(node.get("caption")), *map(" | ".join, cells))
        case {"type": "data_visualization", "chart": dict(chart)}:
            return lines(labelled(f"{chart.get('type')} chart", _read(node.get("title"))), *_series(chart))
        case {"type": "image" | "video" as kind}:
            details = map(_read, _present(node, "title", "alt_text", "description", "title_url"))
            return unseen(kind, *dict.fromkeys(details))
        case {"type": "button" | "workflow_button"}:
            return labelled("button", linked(_read(node.get("text")), _read(node.get("url"))))
        case {"type": str(kind)} if node.keys() & {*_CHOICES, *_CHOSEN}:
            choices, chosen = (_read(_present(node, *keys)).splitlines() for keys in (_CHOICES, _CHOSEN))
            return labelled(kind.replace("_", " "), *choices, *(f"chosen: {each}" for each in chosen))
    return None


def _span(node: Json) -> str:
    match node:
        case {"type": "text", "text": str(text)}:
            return _read(text)
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": channel}:
            return f"<#{channel}>"
        case {"type": "usergroup", "usergroup_id": group}:
            return f"<!subteam^{group}>"
        case {"type": "broadcast", "range": audience}:
            return f"<!{audience}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
    label = next(iter(_present(node, "text", "label", "fallback", "value", "timestamp")), None)
    return linked(_read(label), _read(node.get("url"))) or _unknown(node)


def _series(chart: Json) -> Iterator[str]:
    for series in chart.get("series") or [{"data": chart.get("segments", ())}]:
        points = ", ".join(f"{point.get('label')} = {point.get('value')}" for point in series.get("data", ()))
        yield _read(f"{series['name']}: {points}" if "name" in series else points)


def _unknown(node: Json) -> str:
    kind = str(node.get("type") or "").replace("_", " ")
    is_blank = kind in ("", "divider") or "text" in node or "elements" in node
    return "" if is_blank else unseen(_read(kind))


def _present(node: Json, *keys: str) -> list[Any]:
    return [node[key] for key in keys if node.get(key) not in (None, "")]


def _repeats(block: Json, typed: str) -> bool:
    """Slack gives what was typed twice, as text and as rich text, and spells mentions differently in each."""
    return block.get("type") == "rich_text" and all(_letters(words) in typed for words in _words(block))


def _words(node: Json) -> Iterator[str]:
    if node.get("type") in ("text", "link"):
        yield node.get("text") or node.get("url", "")
    for child in node.get("elements", ()):
        yield from _words(child)


def _letters(mrkdwn: str) -> str:
    return "".join(filter(str.isalnum, html.unescape(mrkdwn)))
