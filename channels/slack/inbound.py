"""Reads a message, whether it came as an event or from history."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from channels.events import Attachment, Message, Place, User
from channels.slack import blocks
from channels.slack.api import Identity, Json
from channels.slack.directory import Directory, Profile

MOST_NAMES = 20
SPLIT_AT = range(3500, 4100)  # Slack cuts a longer text at about 4,000 characters, at a line break if it can.
MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
"""What reading a payload of an unexpected shape raises."""

_SLACK, _SLACKBOT = "USLACK", "USLACKBOT"  # the authors of notices, and of reminders
_WRITTEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_USER = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


def is_from_others(raw: Json, me: Identity) -> bool:
    """False for the bot's own messages, and for Slack's notices, edits, deletions, joins and the like."""
    repeated_by_edit = raw.get("type") == "app_mention" and "edited" in raw
    return not (_is_notice(raw) or repeated_by_edit or me.wrote(raw))


def _is_notice(raw: Json) -> bool:
    return raw.get("subtype") not in _WRITTEN or raw.get("user") == _SLACK


def is_reply(raw: Json) -> bool:
    return bool(raw.get("thread_ts", raw["ts"]) != raw["ts"])


def place_in(channel: str, thread: str | None, user: str) -> Place:
    return Place(channel, thread, user if channel.startswith("D") else None)


def place_of(raw: Json, channel: str) -> Place:
    """An answer goes into a thread, except to a top-level direct message."""
    thread = raw.get("thread_ts", raw["ts"]) if is_reply(raw) or not channel.startswith("D") else None
    return place_in(channel, thread, _author_id(raw))


async def read_with_names(raw: Json, channel: str, me: Identity, directory: Directory) -> Message:
    people = dict.fromkeys([raw.get("user"), *_USER.findall("".join(_passages(raw)))])
    wanted = [user for user in people if user and user != me.user]
    return read(raw, channel, me, await directory.profiles(wanted[:MOST_NAMES]))


def read(raw: Json, channel: str, me: Identity, profiles: Mapping[str, Profile]) -> Message:
    source, *attached = _passages(raw)
    mentioned = set(_USER.findall(source))
    mentions_others = bool(mentioned - {me.user}) or "<!subteam^" in source
    attachments = raw.get("attachments") or ()
    author = _author(raw, me, profiles)
    files = [*raw.get("files", ()), *(file for item in attachments for file in item.get("files", ()))]
    texts = [readable(text, me, profiles) for text in (source, *attached)]
    may_continue = len(texts[0]) in SPLIT_AT
    return Message(
        id=raw["ts"],
        place=place_of(raw, channel),
        author=author,
        text="\n\n".join(filter(None, texts)) + "\n" * may_continue,
        sent_at=datetime.fromtimestamp(float(raw["ts"]), UTC),
        mentions_me=me.user in mentioned or (raw.get("parent_user_id") == me.user and not mentions_others),
        mentions_others=mentions_others,
        forwarded=not all(blocks.is_pasted(item) or blocks.is_preview(item) for item in attachments),
        attachments=tuple(map(read_file, files)),
        link=_link(raw, channel, me),
        may_continue=may_continue,
    )


def _passages(raw: Json) -> list[str]:
    """The message itself, and then each attachment."""
    return [blocks.body(raw), *map(blocks.attachment, raw.get("attachments") or ())]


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
    bot = bool(raw.get("bot_id")) or user == _SLACKBOT or _is_notice(raw)
    if profile := profiles.get(user):
        return User(user, profile.name, bot=bot, member=not bot and profile.is_member_of(me.team))
    # A guest's team is ours too, and on Enterprise Grid a member's may be any of the organisation's.
    may_be_ours = me.on_grid or (raw.get("user_team") or raw.get("team")) == me.team
    return User(user, name, bot=bot, unverified=may_be_ours and not bot)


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
