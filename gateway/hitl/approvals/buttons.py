"""What a card's button carries: an action, an id and a revision."""

import re
from enum import StrEnum
from typing import NamedTuple, Self


class Action(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    SEND_BACK = "back"
    EDIT = "edit"
    GRANT = "grant"
    GRANT_TASK = "task"
    REPLY = "reply"
    NEW_LINK = "link"


APPROVING = (Action.APPROVE, Action.GRANT, Action.GRANT_TASK)


class Choice(NamedTuple):
    """A button's payload. A `revision` of None is whichever is current, for a command that names no card."""

    action: str  # an `Action`, or a word of the request's own kind
    approval: str
    revision: int | None = None

    @classmethod
    def parse(cls, value: str) -> Self | None:
        match = re.fullmatch(r"([a-z0-9]{1,16}):([a-z0-9]{1,32}):([0-9]{1,9})", value)
        return cls(match[1], match[2], int(match[3])) if match else None

    def __str__(self) -> str:
        return f"{self.action}:{self.approval}:{self.revision}"
