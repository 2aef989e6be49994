"""What goes out. These wait in the outbox as JSON, so a field may be added but never changed."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from channels.markdown.parse import parse
from channels.markdown.tree import Block, Code, CodeBlock, Document, Inline, Link, Paragraph, Styled, Text

LONGEST_INLINE_VALUE = 80


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Asked(_Frozen):
    """The message that a reply answers, and its author's id."""

    message: str
    user: str


class Reply(_Frozen):
    """A seed's message.

    Markdown. With `links` given, no other address can be clicked.

    An `unfinished` reply will be edited again; `activity` is a quiet line under it, such as a running tool.
    """

    kind: Literal["reply"] = "reply"
    markdown: str
    links: frozenset[str] | None = None
    unfinished: bool = False
    activity: str | None = None
    asked: Asked | None = None

    def document(self) -> Document:
        quiet = (Paragraph((Styled("italic", (Text(self.activity),)),)),) if self.activity else ()
        return parse(self.markdown, self.links) + quiet


class Button(_Frozen):
    """A button on a card. `value` is at most 64 bytes, and differs from the others on its card."""

    label: str
    value: str
    style: Literal["primary", "danger", "plain"] = "plain"
    asks_text: bool = False  # a press is answered with a prompt, so a reply that names the button may bring the text


class Fact(_Frozen):
    """One line of a card. A `quoted` value is somebody else's text, and is shown inert.

    `remark` is the gateway's word on the value, such as where it came from. `language` is for colouring a long one.
    """

    name: str
    value: str
    quoted: bool = True
    link: str | None = None
    remark: str | None = None
    language: Literal["", "diff", "yaml"] = ""

    def blocks(self) -> Document:
        name: Inline = Styled("bold", (Text(f"{self.name}:"),))
        remark = (Text(" "), Styled("italic", (Text(f"({self.remark})"),))) if self.remark else ()
        if self.quoted and ("\n" in self.value or len(self.value) > LONGEST_INLINE_VALUE):
            return Paragraph((name, *remark)), CodeBlock(self.value, self.language)
        value: Inline = Code(self.value) if self.quoted else Text(self.value)
        return (Paragraph((name, Text(" "), Link(self.link, (value,)) if self.link else value, *remark)),)


class Mention(_Frozen):
    """A user or a role to notify, by the account's own id. `name` is for a platform that does not fill it in."""

    id: str
    name: str
    role: bool = False


class Card(_Frozen):
    """A message with buttons. All of it is shown, and the buttons come last.

    Its `purpose` is a request to reviewers, a seed's question to a person, or a turn's progress. An `unfinished` one is
    edited often, like a draft.

    If it `takes_replies`, people also answer it in their own words.

    `mentions` go at the top of its first message, where an adapter can notify people. Nothing else notifies anyone.
    """

    kind: Literal["card"] = "card"
    purpose: Literal["request", "question", "progress"] = "request"
    unfinished: bool = False
    takes_replies: bool = False
    title: str
    tone: Literal["waiting", "good", "bad", "neutral"]
    summary: str | None = None
    arguments: tuple[Fact, ...] = ()
    context: tuple[Fact, ...] = ()
    status: str
    buttons: tuple[Button, ...] = ()
    mentions: tuple[Mention, ...] = ()
    details: tuple[Fact, ...] = ()  # for the operator, so only the console and the command line get any

    def document(self) -> Document:
        icons = {"waiting": "⏳", "good": "✅", "bad": "⛔", "neutral": "▫️"}
        icon = {"request": icons[self.tone], "question": "💬", "progress": "⚙️"}[self.purpose]
        status = Styled("bold" if self.purpose == "request" else "italic", (Text(self.status),))
        return (
            Paragraph((Text(f"{icon} "), Styled("bold", (Text(self.title),)))),
            *((CodeBlock(self.summary),) if self.summary else ()),
            *_lines(self.arguments),
            *_lines(self.context),
            Paragraph((status,)),
            *_lines(self.details),
        )


def _lines(facts: tuple[Fact, ...]) -> list[Block]:
    """Facts on consecutive lines of one paragraph, as far as code blocks allow."""
    blocks: list[Block] = []
    for block in (block for fact in facts for block in fact.blocks()):
        if blocks and isinstance(above := blocks[-1], Paragraph) and isinstance(block, Paragraph):
            blocks[-1] = Paragraph((*above.children, Text("\n"), *block.children))
        else:
            blocks.append(block)
    return blocks


class File(_Frozen):
    """A file to post. Sent once and never edited. `voice` asks for a voice note, where the platform has them."""

    kind: Literal["file"] = "file"
    name: str
    data: bytes
    mime: str = "application/octet-stream"
    voice: bool = False


Content = Annotated[Reply | Card | File, Field(discriminator="kind")]
