"""Channel addresses, as the config writes them."""

import re
from typing import NamedTuple, Self

CONSOLE = "web"
PROGRAM = "python"
"""Where the users of a program that embeds the gateway are."""
KEY = "key"
"""Where the callers of the HTTP API are. Each is the requester `key:NAME`."""

LOOPBACK = ("localhost", "127.0.0.1", "::1")

ANY_ROOM = "*"
ANY_DM = "dm"
ACCOUNT_NAME = r"[\w.-]+"
ID = r"(?:[!#@$][^\s:]+:[^\s/]+|[^\s:/]+)"
"""An id has no colon, unless it starts with a sign and ends in its server's name, as on a federated platform."""

_ADDRESS = re.compile(rf"({ACCOUNT_NAME}):((?:user:)?{ID})(?:/({ID}))?")

_SEPARATOR = re.compile(r" ?([:/]) ?")
_KEYWORD = re.compile(r"(?i):(user:|dm$)")


class Address(NamedTuple):
    """A channel address. `chat` is a room's id, `user:ID`, `dm` or `*`."""

    account: str
    chat: str
    thread: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        compact = _SEPARATOR.sub(lambda found: found[1], " ".join(text.split()))
        compact = _KEYWORD.sub(lambda keyword: keyword[0].lower(), compact, count=1)
        match = _ADDRESS.fullmatch(compact)
        if not match or (match[3] and match[2] in (ANY_ROOM, ANY_DM)):
            raise ValueError(
                f"`{text}` is not an address. "
                "Write account:ID, account:ID/THREAD, account:dm, account:user:ID or account:*"
            )
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.account}:{self.chat}" + (f"/{self.thread}" if self.thread else "")

    @property
    def peer(self) -> str | None:
        return self.chat.removeprefix("user:") if self.chat.startswith("user:") else None

    def overlaps(self, other: Self) -> bool:
        """Whether some place is covered by both."""
        if self.is_wildcard != other.is_wildcard:
            same_chat = (self.chat == ANY_DM or bool(self.peer)) == (other.chat == ANY_DM or bool(other.peer))
        else:
            same_chat = self.chat == other.chat
        same_thread = None in (self.thread, other.thread) or self.thread == other.thread
        return self.account == other.account and same_chat and same_thread

    @property
    def is_wildcard(self) -> bool:
        return self.chat in (ANY_ROOM, ANY_DM)
