"""The Web API methods."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..chat import Chat, Message
from ..records import File, Json, User
from ..server import truthy
from .errors import refuse
from .posting import content_of, delete, post, structured, update

if TYPE_CHECKING:
    from .service import Slack

Method = Callable[["Slack", Json], Json]
METHODS: dict[str, Method] = {}
SENDS: set[str] = set()


def method(*names: str, sends: bool = False) -> Callable[[Method], Method]:
    def register(handler: Method) -> Method:
        METHODS.update(dict.fromkeys(names, handler))
        SENDS.update(names if sends else ())
        return handler

    return register


def _chat(slack: Slack, params: Json, key: str = "channel") -> Chat:
    if chat := slack.chats.get(params.get(key, "")):
        return chat
    raise refuse("channel_not_found")


def _user(slack: Slack, user_id: object) -> User:
    if user := slack.find_user(user_id):
        return user
    raise refuse("user_not_found")


def _message(slack: Slack, params: Json, key: str = "ts", missing: str = "message_not_found") -> Message:
    message = _chat(slack, params).find(params.get(key))
    if not message or message.only_for:
        raise refuse(missing)
    return message


def _posted(message: Message) -> Json:
    return {"channel": message.chat.id, "ts": message.id, "message": message.raw}


def _page(key: str, items: list[Json], params: Json) -> Json:
    start = int(params.get("cursor") or 0)
    end = start + min(int(params.get("limit") or 100), 1000)
    more = end < len(items)
    return {key: items[start:end], "has_more": more, "response_metadata": {"next_cursor": str(end) * more}}


@method("auth.test")
def auth_test(slack: Slack, params: Json) -> Json:
    identity = {"user": slack.bot.name, "user_id": slack.bot.id, "bot_id": slack.bot_id}
    return {"url": f"{slack.url}/", "team": "Acme", "team_id": slack.team_id, **identity}


@method("apps.connections.open")
def open_connection(slack: Slack, params: Json) -> Json:
    slack.socket.tickets.add(ticket := str(uuid.uuid4()))
    return {"url": f"ws://127.0.0.1:{slack.port}/link/?ticket={ticket}&app_id={slack.app_id}"}


@method("chat.postMessage", sends=True)
def post_message(slack: Slack, params: Json) -> Json:
    return _posted(post(slack, _chat(slack, params), content_of(params), params))


@method("chat.postEphemeral", sends=True)
def post_ephemeral(slack: Slack, params: Json) -> Json:
    chat, user = _chat(slack, params), slack.users.get(params.get("user", ""))
    if not user or chat.peer not in (None, user):
        raise refuse("user_not_in_channel")
    return {"message_ts": post(slack, chat, content_of(params), params, only_for=user).id}


@method("chat.update", sends=True)
def update_message(slack: Slack, params: Json) -> Json:
    message, content = _message(slack, params), content_of(params)
    if message.author is not slack.bot:
        raise refuse("cant_update_message")
    if message.streaming:
        raise refuse("streaming_state_conflict")
    if len(params.get("text", "")) > 4000:
        raise refuse("msg_too_long")
    update(slack, message, content)
    return _posted(message) | {"text": message.raw["text"]}


@method("chat.delete")
def delete_message(slack: Slack, params: Json) -> Json:
    message = _message(slack, params)
    if message.author is not slack.bot:
        raise refuse("cant_delete_message")
    delete(slack, message)
    return {"channel": message.chat.id, "ts": message.id}


def _streamed(source: str) -> Json:
    if len(source) > 12000:
        raise refuse("msg_too_long")
    return {"text": source, "blocks": [{"type": "markdown", "text": source}]}


@method("chat.startStream", sends=True)
def start_stream(slack: Slack, params: Json) -> Json:
    chat = _message(slack, params, "thread_ts", "invalid_thread_ts").chat
    for key in () if chat.peer else ("recipient_team_id", "recipient_user_id"):
        if not params.get(key):
            raise refuse(f"missing_{key}")
    message = post(slack, chat, _streamed(params.get("markdown_text", "")), params)
    message.streaming = True
    return _posted(message)


@method("chat.appendStream", sends=True)
def append_stream(slack: Slack, params: Json) -> Json:
    message = _message(slack, params)
    if not message.streaming:
        raise refuse("message_not_in_streaming_state")
    update(slack, message, _streamed(message.raw["text"] + params.get("markdown_text", "")))
    return _posted(message)


@method("chat.stopStream", sends=True)
def stop_stream(slack: Slack, params: Json) -> Json:
    append_stream(slack, params)
    message = _message(slack, params)
    message.streaming = False
    message.raw |= content_of(params, required=False)
    return _posted(message)


@method("conversations.open")
def open_conversation(slack: Slack, params: Json) -> Json:
    return {"channel": {"id": slack.dm(_user(slack, params.get("users"))).id}}


@method("conversations.info")
def conversation_info(slack: Slack, params: Json) -> Json:
    chat = _chat(slack, params)
    kind = {"is_private": chat.id in slack.private, "is_ext_shared": chat.id in slack.shared}
    return {"channel": {"id": chat.id, "name": chat.name, **kind}}


@method("conversations.members")
def conversation_members(slack: Slack, params: Json) -> Json:
    return _page("members", slack.members.get(_chat(slack, params).id, []), params)


@method("users.conversations")
def list_conversations(slack: Slack, params: Json) -> Json:
    types = params.get("types", "public_channel").split(",")
    chats = [chat for chat in slack.chats.values() if ("im" if chat.peer else "public_channel") in types]
    found = [{"id": c.id, "is_im": bool(c.peer), **({"user": c.peer.id} if c.peer else {})} for c in chats]
    return _page("channels", found, params)


def _listed(messages: list[Message], params: Json) -> Json:
    oldest, latest = float(params.get("oldest") or 0), float(params.get("latest") or "inf")
    edges = (oldest, latest) if truthy(params.get("inclusive")) else ()
    raws = [
        m.raw
        for m in messages
        if not m.deleted and not m.only_for and (oldest < float(m.id) < latest or float(m.id) in edges)
    ]
    page = _page("messages", raws, params)
    if not truthy(params.get("include_all_metadata")):
        page["messages"] = [
            raw | {"metadata": {"event_type": raw["metadata"]["event_type"]}} if raw.get("metadata") else raw
            for raw in page["messages"]
        ]
    return page


@method("conversations.history")
def history(slack: Slack, params: Json) -> Json:
    return _listed([m for m in reversed(_chat(slack, params).messages) if not m.thread], params)


@method("conversations.replies")
def replies(slack: Slack, params: Json) -> Json:
    root = _message(slack, params, missing="thread_not_found")
    return _listed([root, *slack.threads.get(root.id, [])], params)


@method("users.info")
def user_info(slack: Slack, params: Json) -> Json:
    user = _user(slack, params.get("user"))
    profile = {"display_name": user.name, "real_name": user.name}
    kind = {"is_bot": user.bot, "is_restricted": user in slack.guests, **slack.profiles.get(user, {})}
    return {"user": {"id": user.id, "team_id": slack.team_id, "name": user.name, "profile": profile, **kind}}


@method("usergroups.users.list")
def group_members(slack: Slack, params: Json) -> Json:
    if params.get("usergroup") not in slack.roles.values():
        raise refuse("no_such_subteam")
    role = slack.name_of(params["usergroup"])
    return {"users": [user.id for user in slack.users.values() if role in user.roles]}


@method("assistant.threads.setStatus")
def assistant_thread(slack: Slack, params: Json) -> Json:
    chat = _chat(slack, params, "channel_id")
    if not chat.find(params.get("thread_ts")):
        raise refuse("invalid_thread_ts")
    if params.get("status"):
        chat.show_typing()
    return {}


@method("views.open")
def open_view(slack: Slack, params: Json) -> Json:
    return {"view": slack.interactivity.open_view(params.get("trigger_id", ""), structured(params, "view"))}


@method("files.getUploadURLExternal")
def begin_upload(slack: Slack, params: Json) -> Json:
    if int(params["length"]) < 1:
        raise refuse("invalid_arguments", "must be greater than 0 [json-pointer:/length]")
    file_id = slack.add_file(File(params["filename"], b""))["id"]
    return {"file_id": file_id, "upload_url": f"{slack.url}/upload/{file_id}"}


@method("files.completeUploadExternal", sends=True)
def complete_upload(slack: Slack, params: Json) -> Json:
    files = []
    for wanted in structured(params, "files"):
        if wanted["id"] not in slack.files or not slack.files[wanted["id"]][0].data:
            raise refuse("file_not_found")
        file, info = slack.files[wanted["id"]]
        info |= {"size": len(file.data), "title": wanted.get("title") or file.name}
        files.append((file, info))
    post(slack, _chat(slack, params, "channel_id"), {}, params, files=files)
    return {"files": [info for _, info in files]}


@method("files.delete")
def delete_file(slack: Slack, params: Json) -> Json:
    if params.get("file") not in slack.files:
        raise refuse("file_not_found")
    file, _ = slack.files.pop(params["file"])
    for chat in slack.chats.values():
        for message in chat.replies:
            if any(shared is file for shared in message.files):
                delete(slack, message)
    return {}
