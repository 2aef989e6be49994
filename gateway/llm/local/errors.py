"""The one error of this package."""


class LocalModelError(Exception):
    """A failure of the embedded model.

    The embedded model cannot be had, or has stopped. The message is one line that says what to do.
    """
