"""What a Slack message shows, and whom it notifies."""

import re
from collections.abc import Callable

from .. import markdown
from ..records import Button, Json

_TOKEN = re.compile(r"<([@#!]|(?=https?:|mailto:))([^<>|\s]+)(?:\|([^<>]*))?>")
_CODE = re.compile(r"```\n?(.*?)\n?```|`([^`\n]+)`", re.S)
_STYLE = re.compile(r"(?<![^\W_])([*_~])(?=\S)((?:(?!\1)[^\n])+)(?<=\S)\1(?![^\W_])")
_BARE_BROADCAST = re.compile(r"(?<![\w<|])@(?:here|channel|everyone)\b")
_TYPED = re.compile(r"(<[@#!][^<>\s]+>)|(https?://[^\s<>]+)|[&<>]")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def as_typed(text: str) -> str:
    """A person's text as it travels in events: escaped, with links wrapped."""
    return _TYPED.sub(
        lambda m: m[1] or (f"<{m[2].replace('&', '&amp;')}>" if m[2] else _ESCAPES[m[0]]),
        text,
    )


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class Rendering:
    def __init__(self, raw: Json, name_of: Callable[[str], str | None], *, link_names: bool = False) -> None:
        self.buttons: list[Button] = []
        self.pinged: set[str] = set()
        self._name_of = name_of
        fallback = self._mrkdwn(raw.get("text", ""), verbatim=not link_names)
        parts = [self._node(block, block) for block in raw.get("blocks") or []] or [fallback]
        self.text = "\n".join(part for part in parts if part)

    def _token(self, match: re.Match[str]) -> str:
        sigil, target, label = match.groups()
        if sigil == "!" and target in ("here", "channel", "everyone"):
            self.pinged.add("everyone")
            return f"@{target}"
        name = self._name_of(target.removeprefix("subteam^")) if sigil else None
        if not name:
            return label or target
        if sigil != "#":
            self.pinged.add(name if sigil == "@" else f"role:{name}")
        return f"#{name}" if sigil == "#" else f"@{name}"

    def _mrkdwn(self, source: str, *, verbatim: bool = True) -> str:
        parts = _CODE.split(_TOKEN.sub(self._token, source))
        if not verbatim and _BARE_BROADCAST.search(_CODE.sub("", source)):
            self.pinged.add("everyone")
        for index in range(0, len(parts), 3):
            prose = re.sub(r"(?m)^(?:>|&gt;) ?", "", parts[index])
            # A Markdown-style **x** keeps one pair of asterisks on screen.
            parts[index] = _STYLE.sub(lambda m: _STYLE.sub(r"\2", m[2]), prose)
        return _unescape("".join(part or "" for part in parts))

    def _node(self, node: Json, block: Json) -> str:
        match node["type"]:
            case "button":
                self.buttons.append(Button(node["text"]["text"], node["value"], node | {"block_id": block["block_id"]}))
                return ""
            case "section":
                return self._node(node["text"], block)
            case "mrkdwn":
                return self._mrkdwn(node["text"], verbatim=node.get("verbatim", False))
            case "markdown":
                return markdown.visible(node["text"], lambda prose: _unescape(_TOKEN.sub(self._token, prose)))
            case "plain_text":
                return _unescape(node["text"])
            case "user":
                return self._mrkdwn(f"<@{node['user_id']}>")
            case "usergroup":
                return self._mrkdwn(f"<!subteam^{node['usergroup_id']}>")
            case "text" | "link":
                return node.get("text") or node["url"]
            case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
                return "".join(self._node(child, block) for child in node["elements"])
        return "\n".join(text for child in node["elements"] if (text := self._node(child, block)))
