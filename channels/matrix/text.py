"""A message's words and mentions, as people read them."""

import html
import re
from urllib.parse import unquote

from channels.matrix.wire import MessageContent

_PILL = re.compile(r"""<a [^<>]{0,200}?href=["']https://matrix\.to/#/((?:@|%40)[^"'?<>]++)[^<>]*+>([^<]*+)</a>""")
_QUOTED_LINES = re.compile(r"\A> (?:\* )?<@.*\n(?:>.*\n)*\n?")  # older clients repeat the message that they reply to
MOST_PILLS = 50
FILE_TYPES = ("m.image", "m.file", "m.audio", "m.video")


def mentioned(content: MessageContent, me: str) -> set[str]:
    """Those whom the client lists or links, and the bot if its id was typed out."""
    typed = [me] if re.search(_whole(me), _body(content)) else []
    return {*(content.mentioned or ()), *_pills(content), *typed}


def readable(content: MessageContent, me: str) -> str:
    """The bot's own mention is taken out, and other people's become @name."""
    text = _body(content)
    for user, label in ({me: me} | _pills(content)).items():
        # The plain text has a mention as a Markdown link, as the id, or as the label alone.
        link = rf"\[{re.escape(label)}\]\(https://matrix\.to/[^)\s]*\)"
        forms = (link, _whole(user), f"@?{_whole(label)}")
        if found := next(filter(None, (re.search(form, text) for form in forms)), None):
            before, after = text[: found.start()], text[found.end() :]
            shown = "" if user == me else f"@{label.removeprefix('@')}"
            text = before + shown + (after if shown else re.sub(r"\A[:,]? ?", "", after))
    return text.strip()


def _whole(name: str) -> str:
    return rf"(?<!\w){re.escape(name)}(?![\w-]|\.\w)"


def _body(content: MessageContent) -> str:
    if content.msgtype in FILE_TYPES and content.filename in (None, content.body):
        return ""  # the body is the file's name, and no caption
    return _QUOTED_LINES.sub("", content.body) if content.relation.in_reply_to else content.body


def _pills(content: MessageContent) -> dict[str, str]:
    """The label of each linked user."""
    written = (content.formatted_body or "").rpartition("</mx-reply>")[2]
    return {unquote(user): html.unescape(label) for user, label in _PILL.findall(written)[:MOST_PILLS] if label.strip()}
