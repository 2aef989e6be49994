"""Content as Slack messages."""

import html

from pydantic import BaseModel, ConfigDict

from channels.content import Button, Card, Content, File, Mention, Reply
from channels.markdown.plain import plain, utf16_length
from channels.markdown.split import split
from channels.markdown.tree import Document
from channels.slack.api import Json
from channels.slack.rich_text import rich_text
from channels.slack.stream_text import stream_text

PART_LIMIT = 3000  # What one plain section holds, should Slack refuse the rich text.
UPDATE_LIMIT = 4000
STREAM_LIMIT = 12_000
LABEL_LIMIT = 75


class Draft(BaseModel):
    """The text so far of a part that may be streamed, and the user whom it answers."""

    model_config = ConfigDict(frozen=True)

    markdown: str
    recipient: str


class Part(BaseModel):
    """A message or a file. `text` is the message without formatting, and escaped so that it cannot ping."""

    model_config = ConfigDict(frozen=True)

    text: str = ""
    body: tuple[Json, ...] = ()
    actions: tuple[Json, ...] = ()
    unfinished: bool = False
    draft: Draft | None = None
    file: File | None = None

    def formatted(self) -> Json:
        # Beside blocks the text only feeds notifications, so it can be cut to the strictest reading of the limit.
        text = self.text.encode(errors="replace")[:UPDATE_LIMIT].decode(errors="ignore")
        return {"text": text, "blocks": [*self.body, *self.actions]}

    def unformatted(self) -> Json:
        section = {"type": "section", "text": plain_text(self.text)}
        return {"text": self.text, "blocks": [section, *self.actions] if self.actions else []}


def render(content: Content) -> list[Part]:
    if isinstance(content, File):
        return [Part(file=content)]
    pieces = [piece for piece in split(content.document(), PART_LIMIT, _size) if plain(piece).strip()]
    parts = [Part(text=_escaped(piece), body=(rich_text(piece),)) for piece in pieces]
    if parts and isinstance(content, Card) and content.buttons:
        parts[-1] = parts[-1].model_copy(
            update={"actions": (_actions(content.buttons),), "unfinished": content.unfinished}
        )
    if parts and isinstance(content, Card) and content.mentions:
        parts[0] = parts[0].model_copy(update={"body": (_mentioning(content.mentions), *parts[0].body)})
    if parts and isinstance(content, Reply):
        parts[-1] = parts[-1].model_copy(
            update={"unfinished": content.unfinished, "draft": _draft(content, pieces[-1])}
        )
    return parts


def plain_text(text: str, limit: int = PART_LIMIT) -> Json:
    if utf16_length(text) > limit:
        text = text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…"
    return {"type": "plain_text", "text": text, "emoji": False}


def _escaped(document: Document) -> str:
    return html.escape(plain(document), quote=False)


def _size(document: Document) -> int:
    return utf16_length(_escaped(document))


def _draft(reply: Reply, piece: Document) -> Draft | None:
    """An activity line has to vanish again, which nothing in a stream can."""
    if not reply.unfinished or not reply.asked or reply.activity:
        return None
    markdown = stream_text(piece)
    return Draft(markdown=markdown, recipient=reply.asked.user) if utf16_length(markdown) <= STREAM_LIMIT else None


def _mentioning(mentions: tuple[Mention, ...]) -> Json:
    elements: list[Json] = []
    for each in mentions:
        kind = "usergroup" if each.role else "user"
        elements += [{"type": kind, f"{kind}_id": each.id}, {"type": "text", "text": " "}]
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}


def _actions(buttons: tuple[Button, ...]) -> Json:
    elements = [
        {"type": "button", "action_id": f"button{index}", "text": plain_text(button.label, LABEL_LIMIT)}
        | {"value": button.value}
        | ({} if button.style == "plain" else {"style": button.style})
        for index, button in enumerate(buttons)
    ]
    return {"type": "actions", "elements": elements}
