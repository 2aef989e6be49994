"""What somebody typed, as an event."""

import re
from collections.abc import Container
from datetime import datetime

from channels.events import Command, Message, Place, User

_COMMAND = re.compile(r"/([a-z0-9][\w-]*)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def typed(
    id: str, place: Place, author: User, text: str, sent_at: datetime, commands: Container[str]
) -> Message | Command:
    """A slash and one of `commands` make a command. Any other text, such as "/tmp is full", is a message."""
    if (match := _COMMAND.fullmatch(text.strip())) and match[1].lower() in commands:
        return Command(id, place, author, match[1].lower(), match[2] or "")
    return Message(id, place, author, text, sent_at)
