"""Reads a message, whether it came as an event or from history."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from channels.events import Attachment, Message, Place, User
from channels.slack.api import Identity, Json
from channels.slack.directory import Directory, Profile

MOST_NAMES = 20
MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
"""What reading a payload of an unexpected shape raises."""

_SLACKBOT = "USLACKBOT"
_WRITTEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_USER = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


def is_from_others(raw: Json, me: Identity) -> bool:
    """False for the bot's own messages, and for edits, deletions, joins and the like."""
    repeated_by_edit = raw.get("type") == "app_mention" and "edited" in raw
    return raw.get("subtype") in _WRITTEN and not repeated_by_edit and not me.wrote(raw)


def is_reply(raw: Json) -> bool:
    return bool(raw.get("thread_ts", raw["ts"]) != raw["ts"])


def place_in(channel: str, thread: str | None, user: str) -> Place:
    return Place(channel, thread, user if channel.startswith("D") else None)


def place_of(raw: Json, channel: str) -> Place:
    """An answer goes into a thread, except to a top-level direct message."""
    thread = raw.get("thread_ts", raw["ts"]) if is_reply(raw) or not channel.startswith("D") else None
    return place_in(channel, thread, _author_id(raw))


async def read_with_names(raw: Json, channel: str, me: Identity, directory: Directory) -> Message:
    people = dict.fromkeys([raw.get("user"), *_USER.findall(raw.get("text") or "")])
    wanted = [user for user in people if user and user != me.user]
    return read(raw, channel, me, await directory.profiles(wanted[:MOST_NAMES]))


def read(raw: Json, channel: str, me: Identity, profiles: Mapping[str, Profile]) -> Message:
    source = raw.get("text") or ""
    mentioned = set(_USER.findall(source))
    mentions_others = bool(mentioned - {me.user}) or "<!subteam^" in source
    author = _author(raw, me, profiles)
    # A person's other attachments are link previews, whereas a bot may put all that it says in them.
    attached = [item for item in raw.get("attachments", ()) if item.get("is_share") or author.bot]
    texts = [source, *(item.get("text") or item.get("fallback", "") for item in attached)]
    return Message(
        id=raw["ts"],
        place=place_of(raw, channel),
        author=author,
        text="\n\n".join(filter(None, (readable(text, me, profiles) for text in texts))),
        sent_at=datetime.fromtimestamp(float(raw["ts"]), UTC),
        mentions_me=me.user in mentioned or (raw.get("parent_user_id") == me.user and not mentions_others),
        mentions_others=mentions_others,
        forwarded=any(item.get("is_share") for item in attached),
        attachments=tuple(read_file(file) for file in raw.get("files", ())),
        link=_link(raw, channel, me),
    )


def readable(source: str, me: Identity, profiles: Mapping[str, Profile]) -> str:
    """Slack's <…> tokens and escapes, as people see them."""

    def shown(token: re.Match[str]) -> str:
        target, label = token.groups()
        sigil, name = target[0], target[1:]
        if target == f"@{me.user}":
            return ""
        if sigil == "@":
            return f"@{profiles[name].name if name in profiles else label or name}"
        if sigil == "#":
            return f"#{label or name}"
        if sigil == "!":
            return label or f"@{name.removeprefix('subteam^')}"
        if label and target not in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
            return f"{label} ({target})"
        return label or target

    return _TOKEN.sub(shown, source).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _author_id(raw: Json) -> str:
    return str(raw.get("user") or raw["bot_id"])


def _author(raw: Json, me: Identity, profiles: Mapping[str, Profile]) -> User:
    user = _author_id(raw)
    name = raw.get("username") or raw.get("bot_profile", {}).get("name") or user
    profile = profiles.get(user) or Profile(name, raw.get("user_team") or raw.get("team"))
    bot = bool(raw.get("bot_id")) or user == _SLACKBOT
    ours, known = not (bot or profile.guest) and profile.team == me.team, user in profiles  # a guest's team is ours too
    return User(user, profile.name, bot=bot, member=ours and known, unverified=ours and not known)


def read_file(file: Json) -> Attachment:
    """In a channel shared with another organisation, an event may tell only a file's id. That is then the handle."""
    withheld = file.get("file_access") == "check_file_info"
    return Attachment(
        handle=file["id"] if withheld else file.get("url_private_download") or file.get("url_private", ""),
        name=file.get("name") or "file",
        mime=file.get("mimetype", ""),
        size=file.get("size"),
        voice=file.get("subtype") == "slack_audio",
    )


def _link(raw: Json, channel: str, me: Identity) -> str:
    link = f"{me.url.rstrip('/')}/archives/{channel}/p{raw['ts'].replace('.', '')}"
    return f"{link}?thread_ts={raw['thread_ts']}&cid={channel}" if is_reply(raw) else link
