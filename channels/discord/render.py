"""Cuts content into Discord messages."""

from discord import ButtonStyle, ComponentType
from pydantic import BaseModel, ConfigDict

from channels.content import Button, Card, Content, File, Mention, Reply
from channels.discord.markup import markup
from channels.markdown.split import split

LONGEST_MESSAGE = 2000
LONGEST_LABEL = 80
BUTTONS_IN_A_ROW = 5
NOTHING = "…"
SUPPRESS_EMBEDS = 1 << 2

_STYLES = {"primary": ButtonStyle.primary, "danger": ButtonStyle.danger, "plain": ButtonStyle.secondary}


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    text: str = ""
    buttons: tuple[Button, ...] = ()
    mentions: tuple[Mention, ...] = ()
    reply_to: str | None = None
    file: File | None = None

    def payload(self, flags: int = 0) -> dict[str, object]:
        """An edit is parsed afresh, so it too limits mentions and previews. Its empty `components` removes buttons."""
        rows = [self.buttons[at : at + BUTTONS_IN_A_ROW] for at in range(0, len(self.buttons), BUTTONS_IN_A_ROW)]
        return {
            "content": self.text,
            "components": [
                {"type": ComponentType.action_row.value, "components": [*map(_button, row)]} for row in rows
            ],
            "allowed_mentions": {"parse": [], "replied_user": False} | _allowed(self.mentions),
            "flags": flags | SUPPRESS_EMBEDS,
        }


def render(content: Content) -> list[Part]:
    if isinstance(content, File):
        return [Part(file=content)]
    mentions = content.mentions if isinstance(content, Card) else ()
    heading = " ".join(f"<@{'&' * each.role}{each.id}>" for each in mentions) + "\n" * bool(mentions)
    documents = split(content.document(), LONGEST_MESSAGE - len(heading), lambda document: len(markup(document)))
    # Discord trims a message, and refuses an empty one.
    texts = [text for document in documents if (text := markup(document).strip())] or [NOTHING]
    buttons = content.buttons if isinstance(content, Card) else ()
    asked = content.asked.message if isinstance(content, Reply) and content.asked else None
    parts = [Part(text=heading + texts[0], mentions=mentions, reply_to=asked), *(Part(text=text) for text in texts[1:])]
    return [*parts[:-1], parts[-1].model_copy(update={"buttons": buttons})]


def _allowed(mentions: tuple[Mention, ...]) -> dict[str, list[str]]:
    users, roles = ([each.id for each in mentions if each.role is role] for role in (False, True))
    return {"users": users, "roles": roles} if mentions else {}


def _button(button: Button) -> dict[str, object]:
    return {
        "type": ComponentType.button.value,
        "style": _STYLES[button.style].value,
        "label": button.label[:LONGEST_LABEL],
        "custom_id": button.value,
    }
