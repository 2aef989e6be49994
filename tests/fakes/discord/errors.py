"""REST error bodies."""

from typing import Any

from ..records import Json, Refusal


def refuse(status: int, code: int, message: str) -> Refusal:
    return Refusal(status, {"message": message, "code": code}, f"{code} {message}")


def invalid(path: str, code: str, message: str) -> Refusal:
    """Error 50035, with the problem nested under a dotted `path`."""
    errors: Json = {"_errors": [{"code": code, "message": message}]}
    for key in reversed(path.split(".")):
        errors = {key: errors}
    refusal = refuse(400, 50035, "Invalid Form Body")
    refusal.body["errors"] = errors
    refusal.reason += f": {path}: {message}"
    return refusal


def check_length(value: Any, path: str, most: int, least: int = 0) -> None:
    if value is None and least:
        raise invalid(path, "BASE_TYPE_REQUIRED", "This field is required")
    if least and not least <= len(value) <= most:
        raise invalid(path, "BASE_TYPE_BAD_LENGTH", f"Must be between {least} and {most} in length.")
    if value is not None and len(value) > most:
        raise invalid(path, "BASE_TYPE_MAX_LENGTH", f"Must be {most} or fewer in length.")
