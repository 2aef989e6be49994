"""The ways in which a platform says no, sorted by what the caller should do. No SDK's error gets past an adapter."""


class ChannelError(Exception):
    """The text is for operators, and names the cause."""


class Unauthorized(ChannelError):
    """The account cannot work until someone mends its token or settings. The text says how."""


class Unavailable(ChannelError):
    """Try again, but not within `retry_after` seconds. A send that ends so may still have gone through."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(ChannelError):
    """This request will never succeed."""


class Moved(ChannelError):
    """The room has a new id: send there."""

    def __init__(self, channel: str) -> None:
        super().__init__(f"the room is now {channel}")
        self.channel = channel
