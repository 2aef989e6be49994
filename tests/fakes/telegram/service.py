"""Telegram's state, and what people do in it."""

import itertools
import math
import time
from http import HTTPStatus

from aiohttp import web

from ..chat import Chat, Message
from ..interaction import Interaction
from ..platform import Platform
from ..records import Button, Call, File, Json, Refusal, User
from ..server import json_response, read_params
from .entities import detect
from .errors import bad, refuse
from .methods import METHODS, SENDS
from .updates import Updates


class Telegram(Platform):
    name = "telegram"

    def __init__(self) -> None:
        super().__init__()
        self.bot = User("7000000001", "desk_bot", bot=True)
        self.token = f"{self.bot.id}:AAFakeTokenFakeTokenFakeTokenFake00"
        self.api_url = self.url
        self.webhook = ""
        self.privacy_mode, self.bot_status = False, "member"  # only reported, and never enforced
        self.outsiders: set[tuple[str, str]] = set()  # a chat, and a user who is reported as not in it
        self.updates = Updates(self.link_changed)
        self.topics: dict[str, dict[str, Json]] = {}
        self.files: dict[str, File] = {}
        self.queries: dict[str, Interaction] = {}
        self._serial = itertools.count(1)
        self._message_ids: dict[str, int] = {}
        self._topic_of: dict[Message, str] = {}
        self.app.router.add_get("/file/bot{token}/files/{file}", self._download)
        self.app.router.add_route("*", "/bot{token}/{method}", self._api)

    async def _api(self, request: web.Request) -> web.Response:
        name, params = request.match_info["method"], await read_params(request)

        async def run() -> web.Response:
            if request.match_info["token"] != self.token:
                raise refuse(401, "Unauthorized")
            if name.lower() not in METHODS:
                raise refuse(404, "Not Found")
            result = await METHODS[name.lower()](self, params, request)
            return json_response({"ok": True, "result": result})

        scope = str(params.get("chat_id", ""))
        return await self.answer(request, Call(name, params), run, scope=scope, sends=name.lower() in SENDS)

    async def _download(self, request: web.Request) -> web.Response:
        allowed = request.match_info["token"] == self.token
        return self.download(self.files.get(request.match_info["file"].split(".")[0]) if allowed else None)

    @property
    def online(self) -> bool:
        return self.updates.poller is not None

    def drop_connection(self) -> None:
        self.updates.drop()

    def stall(self) -> None:
        self.updates.stall()

    def send_unparsable(self) -> None:
        self.updates.push("message", {"message_id": "one", "chat": [], "text": 5})

    def redeliver(self, message: Message) -> None:
        self.updates.push("message", message.raw)

    def mention(self, user: User) -> str:
        return f"@{user.name}"

    def make_id(self, kind: str, number: int) -> str:
        return str(-1002000000000 - number if kind == "room" else 5000000000 + number)

    def make_dm_id(self, user: User) -> str:
        return user.id

    def next_message_id(self, chat: Chat) -> str:
        self._message_ids[chat.id] = self._message_ids.get(chat.id, 1) + 1
        return str(self._message_ids[chat.id])

    def too_many_requests(self, retry_after: float) -> Refusal:
        seconds = math.ceil(retry_after)
        refusal = refuse(429, f"Too Many Requests: retry after {seconds}")
        refusal.body["parameters"] = {"retry_after": seconds}
        refusal.headers["Retry-After"] = str(seconds)
        return refusal

    def server_error(self, status: int) -> Refusal:
        return refuse(status, HTTPStatus(status).phrase)

    def malformed(self, detail: str) -> Refusal:
        return bad(f"can't parse request: {detail}")

    def user_json(self, user: User) -> Json:
        return {"id": int(user.id), "is_bot": user.bot, "first_name": user.name, "username": user.name}

    def chat_json(self, chat: Chat) -> Json:
        if chat.peer:
            return {"id": int(chat.id), "type": "private", "first_name": chat.name, "username": chat.name}
        forum = {"is_forum": True} if chat.id in self.topics else {}
        return {"id": int(chat.id), "type": "supergroup", "title": chat.name, **forum}

    def envelope(self, message: Message) -> Json:
        """The fields of a Message object that do not depend on its content."""
        chat, parent = message.chat, message.reply_to
        raw: Json = {
            "message_id": int(message.id),
            "from": self.user_json(message.author),
            "chat": self.chat_json(chat),
            "date": int(time.time()),
        }
        if message.thread:
            raw |= {"message_thread_id": int(message.thread), "is_topic_message": True}
            raw["reply_to_message"] = self.topics[chat.id][message.thread]
        elif parent and not chat.peer:
            raw["message_thread_id"] = parent.raw.get("message_thread_id", int(parent.id))
        if parent:
            raw["reply_to_message"] = {k: v for k, v in parent.raw.items() if k != "reply_to_message"}
        return raw

    def media_json(self, kind: str, file: File) -> Json:
        file_id = f"BQACAgIAAxkBAAI{next(self._serial):08d}"
        self.files[file_id] = file
        media: Json = {
            "file_id": file_id,
            "file_unique_id": f"AgAD{file_id[-8:]}",
            "file_size": len(file.data),
        }
        if kind in ("photo", "video", "animation"):
            media |= {"width": 640, "height": 480}
        if kind == "photo":
            return {kind: [media]}
        if kind != "document":
            media["duration"] = 1
        if kind != "voice":
            media["file_name"] = file.name
        return {kind: {**media, "mime_type": file.mime}}

    def create_topic(self, chat: Chat, creator: User, title: str) -> Json:
        topics = self.topics.setdefault(chat.id, {})
        raw = self.envelope(Message(chat, self.next_message_id(chat), creator))
        raw |= {"message_thread_id": raw["message_id"], "is_topic_message": True}
        raw["forum_topic_created"] = {"name": title[:128], "icon_color": 7322096}
        topics[str(raw["message_id"])] = raw
        return raw

    async def thread_from(self, root: Message) -> str:
        if root not in self._topic_of:
            raw = self.create_topic(root.chat, root.author, root.text or "topic")
            self._topic_of[root] = str(raw["message_id"])
            self.updates.push("message", raw)
        return self._topic_of[root]

    def _record(self, message: Message) -> bool:
        """Store a person's message. Returns whether the bot gets to see it."""
        raw, key, entities_key = self.envelope(message), "text", "entities"
        for file in message.files:
            family = {"image": "photo", "audio": "audio", "video": "video"}.get(file.mime.split("/")[0])
            raw |= self.media_json("voice" if file.voice else family or "document", file)
            key, entities_key = "caption", "caption_entities"
        if message.text:
            raw[key] = message.text
        if entities := detect(message.text, []):
            raw[entities_key] = entities
        message.raw = raw
        message.chat.add(message)
        return not message.author.bot

    async def send_message(self, message: Message, mention: bool) -> None:
        if mention:
            message.text = f"{self.mention(self.bot)} {message.text}".strip()
        if self._record(message):
            self.updates.push("message", message.raw, message.acknowledge)

    async def send_edit(self, message: Message, text: str) -> None:
        key, entities_key = ("caption", "caption_entities") if message.files else ("text", "entities")
        message.raw = message.raw | {key: text, entities_key: detect(text, []), "edit_date": int(time.time())}
        message.revise(text, [])
        self.updates.push("edited_message", message.raw)

    async def send_command(self, command: Interaction, name: str, args: str) -> None:
        chat = command.chat
        text = f"/{name}{'' if chat.peer else '@' + self.bot.name} {args}".strip()
        command.message = Message(chat, self.next_message_id(chat), command.user, text, thread=command.thread)
        self._record(command.message)
        command.raw = command.message.raw
        self.updates.push("message", command.raw, command.acknowledge)

    async def send_click(self, click: Interaction, message: Message, button: Button) -> None:
        gone = {"chat": message.raw["chat"], "message_id": int(message.id), "date": 0}
        click.raw = {
            "id": str(4_000_000_000_000_000_000 + next(self._serial)),
            "from": self.user_json(click.user),
            "message": gone if message.deleted else message.raw,
            "chat_instance": message.chat.id,
            "data": button.value,
        }
        self.queries[click.raw["id"]] = click
        click.start_deadline()
        self.updates.push("callback_query", click.raw)
