"""Errors that are shown to an operator as they are, with no traceback."""


class ConfigError(Exception):
    """A fault in the settings. The settings, or what was typed, must change. The text says where, and to what."""


class ActionError(Exception):
    """A failed action. The request made sense, but could not be carried out. The text says why."""


class Reported(Exception):
    """A failure that is already logged.

    Its source has logged it, so routine work that meets it simply tries again later.
    """
