"""Slack's state, and what people do in it."""

import itertools
import math
import time

from aiohttp import web

from ..chat import Chat, Message
from ..interaction import Interaction, Modal
from ..platform import Platform
from ..records import Button, Call, File, Json, Refusal, User
from ..server import json_response, read_params
from . import posting
from .errors import refuse
from .interactivity import Interactivity
from .methods import METHODS, SENDS
from .render import Rendering, as_typed
from .socket_mode import Envelope, SocketMode

# Calls a minute for the whole workspace, as Slack publishes them. It gives the last two as "several hundred" and 600.
TIERS = {
    **dict.fromkeys(("chat.startStream", "chat.stopStream", "usergroups.users.list", "users.conversations"), 20),
    **dict.fromkeys(("chat.update", "chat.delete", "files.delete"), 50),
    **{f"conversations.{name}": 50 for name in ("history", "replies", "info", "open")},
    **dict.fromkeys(("chat.appendStream", "chat.postEphemeral", "users.info", "views.open"), 100),
    **dict.fromkeys(("files.getUploadURLExternal", "files.completeUploadExternal"), 100),
    "chat.postMessage": 300,
    "assistant.threads.setStatus": 600,
}


class Slack(Platform):
    name = "slack"
    team_id, app_id, bot_id = "T0FAK000001", "A0FAK000001", "B0FAK000001"

    def __init__(self) -> None:
        super().__init__()
        self.private: set[str] = set()  # the ids of private channels
        self.members: dict[str, list[str]] = {}  # of those
        self.shared: set[str] = set()  # the ids of channels that another company is in
        self.bot = User("U0FAKBOT001", "desk_bot", bot=True)
        self.token, self.app_token = "xoxb-fake-bot", "xapp-fake-app"
        self.api_url = f"{self.url}/api/"
        self.scopes: list[str] | None = None  # only reported, and never enforced
        self.guests: set[User] = set()
        self.profiles: dict[User, Json] = {}  # more fields for users.info
        self.tiers: dict[str, int] = {}  # none by default, since a test's clock may pack hours into a second
        self._counted: dict[str, list[float]] = {}
        self.socket = SocketMode(self)
        self.interactivity = Interactivity(self)
        self.files: dict[str, tuple[File, Json]] = {}
        self.threads: dict[str, list[Message]] = {}
        self.serial = itertools.count(1)
        self._clock = 0
        self._events: dict[Message, list[Json]] = {}
        self.app.router.add_route("*", "/api/{method}", self._api)
        self.app.router.add_get("/link/", self.socket.serve)
        self.app.router.add_post("/upload/{id}", self._upload)
        self.app.router.add_get("/files-pri/{id}/{name:.*}", self._download)

    async def _api(self, request: web.Request) -> web.Response:
        name, params = request.match_info["method"], await read_params(request)

        async def run() -> web.Response:
            if name not in METHODS:
                raise refuse("unknown_method")
            token = request.headers.get("Authorization", "").removeprefix("Bearer ") or params.get("token")
            if token not in (self.token, self.app_token):
                raise refuse("invalid_auth" if token else "not_authed")
            if (token == self.app_token) != (name == "apps.connections.open") and name != "auth.test":
                raise refuse("not_allowed_token_type")
            if "_invalid_json" in params:
                raise refuse("invalid_json")
            if name in self.tiers:
                self._count(name)
            headers = {} if self.scopes is None else {"X-OAuth-Scopes": ",".join(self.scopes)}
            return json_response({"ok": True, **METHODS[name](self, params)}, 200, headers)

        scope = str(params.get("channel", ""))
        return await self.answer(request, Call(name, params), run, scope=scope, sends=name in SENDS)

    def _count(self, method: str) -> None:
        """A strict window, with none of the bursts that Slack tolerates. Going over it is a violation."""
        now = time.monotonic()
        recent = self._counted[method] = [at for at in self._counted.get(method, ()) if at > now - 60]
        if len(recent) >= self.tiers[method]:
            raise self.too_many_requests(recent[0] + 60 - now if recent else 60)
        recent.append(now)

    async def _upload(self, request: web.Request) -> web.Response:
        if request.match_info["id"] not in self.files:
            return web.Response(status=404)
        file = self.files[request.match_info["id"]][0]
        if request.content_type == "multipart/form-data":
            parts = (await read_params(request)).values()
            file.data = next((part.data for part in parts if isinstance(part, File)), b"")
        else:
            file.data = await request.read()
        return web.Response(text=f"OK - {len(file.data)}")

    async def _download(self, request: web.Request) -> web.Response:
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            self.violate("download", "a private file was fetched without the bot token", request.path)
            return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
        entry = self.files.get(request.match_info["id"])
        return self.download(entry[0] if entry else None)

    @property
    def settings(self) -> dict[str, str]:
        return super().settings | {"app_token": self.app_token}

    @property
    def online(self) -> bool:
        return bool(self.socket.links)

    def drop_connection(self) -> None:
        self.socket.drop()

    def stall(self) -> None:
        self.socket.stall()

    def send_unparsable(self) -> None:
        self.emit({"type": "message", "ts": "soon", "channel": [], "user": 5, "text": {}})

    def request_reconnect(self) -> None:
        """Ask for the routine connection refresh that Slack sends every few hours."""
        self.socket.refresh()

    def redeliver(self, message: Message) -> None:
        for payload in self._events.get(message, []):
            self.socket.deliver(Envelope("events_api", payload, attempt=1))

    def mention(self, user: User) -> str:
        return f"<@{user.id}>"

    def make_id(self, kind: str, number: int) -> str:
        return {"user": "U", "room": "C", "role": "S", "file": "F", "view": "V"}[kind] + f"0FAK{number:06d}"

    def make_dm_id(self, user: User) -> str:
        return "D" + user.id[1:]

    def next_message_id(self, chat: Chat) -> str:
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return f"{self._clock // 10**6}.{self._clock % 10**6:06d}"

    def too_many_requests(self, retry_after: float) -> Refusal:
        refusal = refuse("ratelimited", status=429)
        refusal.headers["Retry-After"] = str(math.ceil(retry_after))
        return refusal

    def server_error(self, status: int) -> Refusal:
        return refuse("service_unavailable" if status == 503 else "internal_error", status=status)

    def malformed(self, detail: str) -> Refusal:
        return refuse("invalid_arguments", detail)

    def add_file(self, file: File) -> Json:
        file_id = self.make_id("file", next(self.serial))
        url = f"{self.url}/files-pri/{file_id}/download"
        info: Json = {"id": file_id, "name": file.name, "title": file.name, "mimetype": file.mime}
        info |= {"filetype": file.name.rpartition(".")[2], "size": len(file.data), "mode": "hosted"}
        info |= {"url_private": url, "url_private_download": url, "permalink": url}
        if file.voice:
            info["subtype"] = "slack_audio"
        self.files[file_id] = (file, info)
        return info

    def envelope(self, message: Message) -> Json:
        """The fields of a message object that do not depend on its content."""
        author = message.author
        raw: Json = {"type": "message", "user": author.id, "ts": message.id, "team": self.team_id, "text": ""}
        if author is self.bot:
            raw |= {"bot_id": self.bot_id, "app_id": self.app_id}
        elif author.bot:
            raw["bot_id"] = "B" + author.id[1:]
        else:
            raw["client_msg_id"] = f"00000000-0000-4000-8000-{next(self.serial):012d}"
        if message.thread:
            raw |= {
                "thread_ts": message.thread,
                "parent_user_id": message.chat.by_id[message.thread].author.id,
            }
        return raw

    def store(self, message: Message) -> None:
        if message.thread and not message.only_for:
            replies, root = self.threads.setdefault(message.thread, []), message.chat.by_id[message.thread]
            replies.append(message)
            root.raw = root.raw | {
                "thread_ts": root.id,
                "reply_count": len(replies),
                "latest_reply": message.id,
            }
        message.chat.add(message)

    def emit(self, event: Json, source: Message | None = None) -> None:
        payload = {
            "type": "event_callback",
            "token": "unused",
            "team_id": self.team_id,
            "api_app_id": self.app_id,
            "event": event | {"event_ts": event["ts"]},
            "event_id": f"Ev0FAK{next(self.serial):06d}",
            "event_time": int(time.time()),
            "authorizations": [{"team_id": self.team_id, "user_id": self.bot.id, "is_bot": True}],
            "is_ext_shared_channel": False,
        }
        if source:
            self._events.setdefault(source, []).append(payload)
        self.socket.deliver(Envelope("events_api", payload, (lambda _: source.acknowledge()) if source else None))

    def emit_message(self, chat: Chat, raw: Json, source: Message | None = None) -> None:
        self.emit(raw | {"channel": chat.id, "channel_type": "im" if chat.peer else "channel"}, source)

    def emit_change(self, changed: Message, subtype: str, **fields: object) -> None:
        event = {
            "type": "message",
            "subtype": subtype,
            "hidden": True,
            "ts": self.next_message_id(changed.chat),
        }
        self.emit_message(changed.chat, event | fields)

    async def thread_from(self, root: Message) -> str:
        return root.id

    async def send_message(self, message: Message, mention: bool) -> None:
        chat, tag = message.chat, self.mention(self.bot)
        if message.reply_to and not message.thread:
            message.thread = message.reply_to.id
        text = as_typed(f"{tag} {message.text}".strip() if mention else message.text)
        message.raw = raw = self.envelope(message) | {"text": text}
        message.text = Rendering(raw, self.name_of).text
        if message.files:
            raw["files"] = [self.add_file(file) for file in message.files]
        self.store(message)
        self.emit_message(chat, raw | ({"subtype": "file_share"} if message.files else {}), message)
        if tag in text and not chat.peer:
            self.emit(raw | {"type": "app_mention", "channel": chat.id}, message)

    async def send_edit(self, message: Message, text: str) -> None:
        posting.update(self, message, {"text": as_typed(text)})

    async def send_click(self, click: Interaction, message: Message, button: Button) -> None:
        self.interactivity.click(click, message, button)

    async def send_command(self, command: Interaction, name: str, args: str) -> None:
        self.interactivity.command(command, name, args)

    async def send_submission(self, submission: Interaction, modal: Modal, text: str) -> None:
        self.interactivity.submit(submission, modal, text)
