"""Bot API error bodies."""

from ..records import Refusal


def refuse(status: int, description: str) -> Refusal:
    return Refusal(status, {"ok": False, "error_code": status, "description": description}, description)


def bad(description: str) -> Refusal:
    return refuse(400, f"Bad Request: {description}")
