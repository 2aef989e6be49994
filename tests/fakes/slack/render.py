"""What a Slack message shows, and whom it notifies."""

import re
from collections.abc import Callable
from typing import Any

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
        for attachment in raw.get("attachments") or []:
            parts += [self._mrkdwn(attachment.get(key, "")) for key in ("pretext", "title", "text", "footer")]
            parts += [self._node(block, block) for block in attachment.get("blocks") or []]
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

    def _node(self, node: Any, block: Json) -> str:
        if isinstance(node, list):
            return "\n".join(text for child in node if (text := self._node(child, block)))
        if not isinstance(node, dict):
            return str(node)
        match node.get("type"):
            case "button":
                raw = {**node, "block_id": block.get("block_id", "")}
                value = node.get("value") or node.get("action_id", "")
                self.buttons.append(Button(node["text"]["text"], value, raw))
                return ""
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
            case "broadcast":
                return self._mrkdwn(f"<!{node['range']}>")
            case "link":
                return node.get("text") or node["url"]
            case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
                return "".join(self._node(child, block) for child in node["elements"])
        keys = ("title", "label", "text", "fields", "elements", "rows", "accessory")
        return self._node([node[key] for key in keys if key in node], block)
