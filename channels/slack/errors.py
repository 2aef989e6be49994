"""Sorts the SDK's errors into `channels.failures`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError

from channels.failures import ChannelError, Refused, Unauthorized, Unavailable

_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_RATE_LIMITED = {"ratelimited", "rate_limited"}
_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable", "team_added_to_org"}
_FIXES = {
    "not_in_channel": "invite the bot to the channel with /invite",
    "channel_not_found": "check the channel's id, and invite the bot if the channel is private",
    "is_archived": "unarchive the channel, or use another",
    "no_such_subteam": "check the user group's id",
}
BOT_TOKEN_FIX = "set `token` to the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page"


class SlackRefusal(Refused):
    """A refusal by Slack. `code` is Slack's own name for the error."""

    def __init__(self, code: str, fix: str | None = None) -> None:
        super().__init__(f"Slack refused the request ({code})" + (f": {fix}" if fix else ""))
        self.code = code


def retry_after(headers: Mapping[str, str]) -> float | None:
    wait = headers.get("Retry-After", "")
    return float(wait) if wait.isdecimal() else None


def failure(status: int, body: Mapping[str, str], headers: Mapping[str, str]) -> ChannelError:
    code = body.get("error")
    if status == 429 or code in _RATE_LIMITED:
        return Unavailable("Slack's rate limit was reached", retry_after(headers))
    # An answer with no code comes from a proxy or a load balancer.
    if status >= 500 or code in _PASSING or not code:
        return Unavailable(f"Slack is not answering properly ({code or f'HTTP {status}'})")
    if code in _BAD_TOKEN:
        return Unauthorized(f"Slack rejected the bot token ({code}): {BOT_TOKEN_FIX}")
    if code == "missing_scope":
        return SlackRefusal(code, f"add the scope {body.get('needed', 'that it needs')} and reinstall the app")
    return SlackRefusal(code, _FIXES.get(code))


@contextmanager
def translated() -> Iterator[None]:
    """The original error is dropped, since it can quote a request with its token."""
    try:
        yield
    except SlackApiError as error:
        response = error.response
        if isinstance(response, aiohttp.ClientResponse):  # The body was broken JSON.
            raise failure(response.status, {}, response.headers) from None
        body = response.data if isinstance(response.data, dict) else {}
        raise failure(response.status_code, body, response.headers) from None
    except (SlackClientError, aiohttp.ClientError, OSError) as error:
        raise Unavailable(f"Slack could not be reached ({type(error).__name__})") from None


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except SlackRefusal as refusal:
        if refusal.code not in codes:
            raise
