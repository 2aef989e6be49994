"""A card's buttons on a platform that has none. The card lists its choices, and people pick one by reaction or reply.

An adapter shows `Menu.document()` under the card, keeps the `Menu` with that message, and adds a reaction for each
sign. It hands reactions and replies to `Menu.by_reaction` and `Menu.by_reply`, and what they find to `choose`.

A reaction does not say which version of a message it answers. So one message has one menu for good: see `Menu.allows`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict

from channels.content import Button
from channels.contract import Host
from channels.events import Click, Notice, Place, Prompt, Response, Submission, User
from channels.markdown.literal import code
from channels.markdown.tree import CodeBlock, Document, Paragraph, Styled, Text

REPLACED = "This card has changed. Please choose on the new one, which follows."
"""Markdown for a message whose card needs another menu."""

_EMOJI_STYLE = "\N{VARIATION SELECTOR-16}"  # clients differ on whether they send it
_BY_STYLE = {"primary": "✅", "danger": "❌"}
_NUMBERS = (*(f"{digit}{_EMOJI_STYLE}\N{COMBINING ENCLOSING KEYCAP}" for digit in range(1, 10)), "🔟")
_LETTERS = tuple(chr(ord("\N{REGIONAL INDICATOR SYMBOL LETTER A}") + offset) for offset in range(26))
_DIGITS = {sign: str(number) for number, sign in enumerate(_NUMBERS, 1)}


class Choice(BaseModel):
    """A button, and the emoji that stands for it. Once the emoji have run out, `sign` is empty."""

    model_config = ConfigDict(frozen=True)

    sign: str
    label: str
    value: str
    asks_text: bool = False


@dataclass(frozen=True, slots=True)
class Pick:
    """What a person chose, and any text that they gave with it."""

    choice: Choice
    text: str = ""


class Menu(BaseModel):
    """The choices of one message."""

    model_config = ConfigDict(frozen=True)

    choices: tuple[Choice, ...] = ()
    takes_replies: bool = False

    @classmethod
    def of(cls, buttons: Sequence[Button], takes_replies: bool = False) -> Self:
        """The first primary button gets ✅ and the first dangerous one ❌. The others are numbered, then lettered."""
        by_style, spare = dict(_BY_STYLE), iter((*_NUMBERS, *_LETTERS))
        signed = ((by_style.pop(button.style, "") or next(spare, ""), button) for button in buttons)
        choices = tuple(Choice(sign=sign, **button.model_dump()) for sign, button in signed)
        return cls(choices=choices, takes_replies=takes_replies)

    @property
    def signs(self) -> list[str]:
        return [choice.sign for choice in self.choices if choice.sign]

    def document(self) -> Document:
        if not self.choices:
            return ()
        how = "React to this message, or reply with the name of your choice."
        if example := next((choice for choice in self.choices if choice.asks_text), None):
            how += f" Any text goes after a colon, as in “{example.label}: …”."
        listed = "\n".join(f"{choice.sign} {choice.label}".lstrip() for choice in self.choices)
        return Paragraph((Text(listed),)), Paragraph((Styled("italic", (Text(how),)),))

    def allows(self, edited: "Menu") -> bool:
        """Whether a message that was sent with this menu may be edited to show that one.

        If not, make it show `REPLACED` and raise `Refused`, and the gateway posts the card anew. A late reaction to the
        old message then carries an old value, which the gateway turns down.
        """
        return not edited.choices or edited == self

    def by_reaction(self, emoji: str) -> Pick | None:
        wanted = _folded(emoji)
        return next((Pick(choice) for choice in self.choices if choice.sign and _folded(choice.sign) == wanted), None)

    def by_reply(self, reply: str) -> Pick | Notice | None:
        """None for a reply about something else. One that only begins like a choice is no vote.

        It gets a notice, unless the card takes replies in people's own words.
        """
        if choice := self._named(reply):
            return Pick(choice)
        name, *rest = re.split(r"[:：\n]", reply.strip(), maxsplit=1)
        if rest and (choice := self._named(name)) and choice.asks_text:
            return Pick(choice, rest[0].strip())
        if self.takes_replies:
            return None
        for choice in sorted(self.choices, key=lambda choice: -len(choice.label)):
            if re.match(rf"{re.escape(_folded(choice.label))}(?!\w)", _folded(reply)):
                how = f"{code(f'{choice.label}:')} and your text" if choice.asks_text else f"{code(choice.label)} alone"
                return Notice(f"Nothing was chosen. Reply to the card with {how}.")
        return None

    def _named(self, text: str) -> Choice | None:
        """Labels come first, since one may itself be a number. A name that two choices share picks neither."""
        wanted = _folded(text)
        found = [choice for choice in self.choices if wanted == _folded(choice.label)] or [
            choice
            for choice in self.choices
            if wanted in (_folded(choice.sign), _folded(f"{choice.sign} {choice.label}"), _DIGITS.get(choice.sign))
        ]
        return found[0] if wanted and len(found) == 1 else None


def _folded(text: str) -> str:
    return " ".join(text.replace(_EMOJI_STYLE, "").casefold().split()).rstrip(".!…")


async def choose(host: Host, id: str, place: Place, author: User, pick: Pick) -> Response:
    """Hand a pick to the gateway as a click. If that asks for a text and the pick has one, hand that on too."""
    response = await host.receive(Click(id, place, author, pick.choice.value))
    if isinstance(response, Prompt) and pick.text:
        return await host.receive(Submission(f"{id} text", place, author, response.value, pick.text))
    return response


class Question(BaseModel):
    """A prompt that was posted as a message: who was asked, and for what. Their reply to it is a `Submission`."""

    user: str
    value: str
    place: Place


def prompt_document(prompt: Prompt, person: str) -> Document:
    return (
        Paragraph((Styled("bold", (Text(prompt.title),)),)),
        *((CodeBlock(prompt.initial),) if prompt.initial else ()),
        Paragraph((Text(f"{prompt.label}\n{person}, answer with a reply to this message."),)),
    )
