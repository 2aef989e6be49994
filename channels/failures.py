"""The ways in which a platform says no, sorted by what the caller should do. No SDK's error gets past an adapter."""


class ChannelError(Exception):
    """The base of a platform's errors. The text is for operators, and names the cause."""


class Unauthorized(ChannelError):
    """A rejected token or setting.

    The account cannot work until someone mends its token or settings. The text says how.
    """


class Unavailable(ChannelError):
    """A passing failure.

    Try again, but not within `retry_after` seconds. A send that ends so may still have gone through.
    """

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class DraftSkipped(Unavailable):
    """An unfinished reply that was not shown, to spare a rate limit. The rest of the chat does not wait for it."""


class Refused(ChannelError):
    """A permanent failure. This request will never succeed."""


class Moved(ChannelError):
    """A send to a room that has moved. The room has a new id: send there."""

    def __init__(self, channel: str) -> None:
        super().__init__(f"the room is now {channel}")
        self.channel = channel
