"""Errors, in the shape that OpenAI's clients read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

PREFIX = "/v1"
_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


@dataclass
class ApiError(Exception):
    """A refusal or a failure. `param` is the field at fault, and `about` is where the turn stands, if there is one."""

    status: int
    code: str
    message: str
    param: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    about: Mapping[str, Any] | None = None

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {"error": error} | ({"seedgate": self.about} if self.about else {})


@web.middleware
async def as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    """It also covers what the port itself refuses under `PREFIX`, such as a body that is too large."""
    try:
        return await handler(request)
    except ApiError as raised:
        error = raised
    except web.HTTPError as refusal:
        if not request.path.startswith(f"{PREFIX}/"):
            raise
        error = ApiError(refusal.status, refusal.reason.lower().replace(" ", "_"), (refusal.text or "").strip())
    return web.json_response(error.body, status=error.status, headers=error.headers)
