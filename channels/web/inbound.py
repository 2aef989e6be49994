"""What somebody typed, as an event."""

import re
from datetime import datetime

from channels.events import Command, Message, Place, User

_COMMAND = re.compile(r"/([a-z0-9][\w-]*)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def typed(id: str, place: Place, author: User, text: str, sent_at: datetime) -> Message | Command:
    """A slash and a word make a command. A path such as /etc/hosts does not."""
    if match := _COMMAND.fullmatch(text.strip()):
        return Command(id, place, author, match[1].lower(), match[2] or "")
    return Message(id, place, author, text, sent_at)
