"""What a library call can raise, besides `ConfigError`, which is the programmer's to fix."""

from gateway.core.errors import ActionError


class ModelError(ActionError):
    """A failed model call. No model gave an answer. The provider, or whoever holds its key, can fix it."""


class OutputError(ModelError):
    """An answer of the wrong shape.

    The model's answer, `text`, does not fit `output`. Clearer instructions or a better model can fix it.
    """

    def __init__(self, problem: str, text: str) -> None:
        super().__init__(f"The answer does not fit `output`: {problem}")
        self.text = text


class LimitError(ActionError):
    """A reached limit. The call reached the control named in `limit`. Whoever set it can raise it."""

    def __init__(self, limit: str, value: float) -> None:
        super().__init__(f"The call reached its limit: `{limit}` is {value:g}.")
        self.limit = limit


class HookError(ActionError):
    """A generation hook failed, so its text went no further. The hook's own exception is the `__cause__`."""


class ApprovalTimeout(ActionError):
    """An undecided approval. `hitl` did not decide in time, and its `on_timeout` is `error`. The tool did not run."""
