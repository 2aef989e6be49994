"""The one error of this package."""


class LocalModelError(Exception):
    """The embedded model cannot be had, or has stopped. The message is one line that says what to do."""
