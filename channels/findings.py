"""What `seedgate doctor` learns of an account or a place."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "skipped", "warning", "failed"]


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one of `doctor`'s checks.

    The text is for operators. That of a warning or a failure names the fix. What cannot be seen is `skipped`.
    """

    status: Status
    text: str
