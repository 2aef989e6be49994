"""Tries the tokens, the scopes and a channel, without posting and without opening a socket."""

from channels.events import Place
from channels.failures import Unauthorized
from channels.findings import Finding
from channels.slack.api import Api, call
from channels.slack.errors import translated
from channels.slack.socket_mode import new_address

VITAL_SCOPES = ("chat:write",)
OTHER_SCOPES = {
    "commands": "/seedgate",
    "channels:history": "public channels",
    "groups:history": "private channels",
    "im:history": "direct messages",
    "mpim:history": "group messages",
    **dict.fromkeys(("channels:read", "groups:read", "im:read", "mpim:read"), "finding chats after an outage"),
    "im:write": "writing to a person first",
    "files:read": "attachments",
    "files:write": "sending files",
    "users:read": "people's names",
    "usergroups:read": "user groups as roles",
}


async def examine_account(api: Api, app_token: str | None) -> list[Finding]:
    identity = await api.sign_in()
    signed_in = Finding("ok", f"the bot token is that of {identity.user} at {identity.url}")
    return [signed_in, *await _scopes(api), await _delivery(api, app_token)]


async def examine_place(api: Api, place: Place) -> Finding:
    """Reading history shows that the bot is a member, and needs no scope that the gateway has no other use for."""
    channel = await api.channel_of(place)
    if place.thread:
        await call(api.web.conversations_replies(channel=channel, ts=place.thread, limit=1))
    elif not place.peer:
        await call(api.web.conversations_history(channel=channel, limit=1))
    return Finding("ok", "the bot can open this chat" if place.peer else "the bot is a member")


async def _scopes(api: Api) -> list[Finding]:
    with translated():
        headers = {name.lower(): value for name, value in (await api.web.auth_test()).headers.items()}
    if "x-oauth-scopes" not in headers:
        return [Finding("skipped", "Slack did not say which scopes the token has")]
    granted = {scope.strip() for scope in headers["x-oauth-scopes"].split(",")}
    fix = "add it under OAuth & Permissions, and reinstall the app"
    lacks = [
        Finding("failed", f"the scope {scope} is missing: {fix}") for scope in VITAL_SCOPES if scope not in granted
    ]
    lacks += [
        Finding("warning", f"the scope {scope} is missing, and is needed for {use}: {fix}")
        for scope, use in OTHER_SCOPES.items()
        if scope not in granted
    ]
    return lacks or [Finding("ok", "the token has every scope")]


async def _delivery(api: Api, app_token: str | None) -> Finding:
    if not app_token:
        return Finding("skipped", "only a delivery from Slack can try `signing_secret` and the app's request URLs")
    try:
        await new_address(api, app_token)  # Slack shares events among open sockets, so this one stays unopened.
    except Unauthorized as failure:
        return Finding("failed", str(failure))
    return Finding("ok", "the app token can open a socket")
