"""Discord's state, and what people do in it."""

import functools
import json
import math
import time
from http import HTTPStatus

from aiohttp import web

from ..chat import Chat, Message
from ..interaction import Interaction, Modal
from ..platform import Platform
from ..records import Button, Call, File, Json, Refusal, User
from ..server import json_response, read_params
from . import objects, posting
from .errors import invalid, refuse
from .gateway import GUILDS, RECONNECT, Gateway
from .interactivity import Interactivity
from .routes import ROUTES, Route

EPOCH_MS = 1420070400000
VOICE_MESSAGE = 1 << 13
MESSAGE_CONTENT = 1 << 19


class Discord(Platform):
    name = "discord"
    guild_id = "1200000000000000000"

    def __init__(self) -> None:
        super().__init__()
        self.bot = User("1000000000000000001", "desk_bot", bot=True)
        self.token = "MTAwMDAwMDAwMDAwMDAwMDAwMQ.fake.not-a-real-token"
        self.api_url = f"{self.url}/api/v10"
        self.gateway_url = f"ws://127.0.0.1:{self.port}/"
        self.gateway = Gateway(self)
        self.interactivity = Interactivity(self)
        self.application: Json = {"flags": MESSAGE_CONTENT}
        self.overwrites: dict[str, list[Json]] = {}  # by channel
        self.threads: dict[str, Json] = {}
        self.forums: set[Chat] = set()
        self.nonces: dict[str, Message] = {}
        self._files: dict[str, File] = {}
        self._last_id = 0
        router = self.app.router
        router.add_get("/", self.gateway.serve)
        router.add_get("/attachments/{id}", self._download)
        for verb, path, handler, sends in ROUTES:
            router.add_route(verb, f"/api/v10{path}", functools.partial(self._api, f"{verb} {path}", handler, sends))
        router.add_route("*", "/{rest:.+}", self._unknown)

    async def _api(self, name: str, handler: Route, sends: bool, request: web.Request) -> web.Response:
        # Null means something here: it clears a field.
        path, body = request.match_info, await read_params(request, keep_nulls=True)
        try:
            body |= json.loads(body.pop("payload_json", "{}"))
        except ValueError:
            body["_invalid_json"] = True

        async def run() -> web.Response:
            public = "token" in path
            if not public and request.headers.get("Authorization") != f"Bot {self.token}":
                raise refuse(401, 0, "401: Unauthorized")
            if "_invalid_json" in body:
                raise refuse(400, 50109, "The request body contains invalid JSON.")
            result = handler(self, path, body)
            headers = self._limit_headers(999, 1) | {"X-RateLimit-Bucket": handler.__name__}
            return web.Response(status=204, headers=headers) if result is None else json_response(result, 200, headers)

        call = Call(name, {**path, **body})
        return await self.answer(request, call, run, scope=path.get("channel") or path.get("token", ""), sends=sends)

    async def _unknown(self, request: web.Request) -> web.Response:
        self.violate(f"{request.method} {request.path}", "no such route")
        return json_response({"message": "404: Not Found", "code": 0}, 404)

    async def _download(self, request: web.Request) -> web.Response:
        return self.download(self._files.get(request.match_info["id"]))

    def _limit_headers(self, remaining: int, reset_after: float) -> dict[str, str]:
        return {
            "Via": "1.1 google",
            "X-RateLimit-Limit": "1000" if remaining else "5",
            "X-RateLimit-Remaining": str(remaining),
            "X-RateLimit-Reset": f"{time.time() + reset_after:.3f}",
            "X-RateLimit-Reset-After": f"{reset_after:.3f}",
        }

    @property
    def settings(self) -> dict[str, str]:
        return super().settings | {"gateway_url": self.gateway_url}

    @property
    def online(self) -> bool:
        return bool(self.gateway.links)

    def drop_connection(self, *, resumable: bool = True) -> None:
        self.gateway.drop(resumable=resumable)

    def request_reconnect(self) -> None:
        """Send the routine Reconnect opcode."""
        for link in self.gateway.links:
            link.send({"op": RECONNECT, "d": None, "s": None, "t": None})

    def stall(self) -> None:
        self.gateway.stall()

    def send_unparsable(self) -> None:
        self.gateway.dispatch("MESSAGE_CREATE", {"id": self.snowflake(), "channel_id": "nowhere", "content": 5})

    def redeliver(self, message: Message) -> None:
        self.gateway.dispatch_message("MESSAGE_CREATE", message.raw)

    def mention(self, user: User) -> str:
        return f"<@{user.id}>"

    def make_id(self, kind: str, number: int) -> str:
        return str({"user": 110, "role": 121, "room": 122}[kind] * 10**16 + (number << 22))

    def make_dm_id(self, user: User) -> str:
        return str(int(user.id) + 13 * 10**16)

    def snowflake(self) -> str:
        self._last_id = max(self._last_id + 1, (time.time_ns() // 10**6 - EPOCH_MS) << 22)
        return str(self._last_id)

    def next_message_id(self, chat: Chat) -> str:
        return self.snowflake()

    def too_many_requests(self, retry_after: float) -> Refusal:
        body = {
            "message": "You are being rate limited.",
            "retry_after": round(retry_after, 3),
            "global": False,
        }
        headers = {"Retry-After": str(math.ceil(retry_after)), "X-RateLimit-Scope": "user"}
        return Refusal(429, body, "rate limited", self._limit_headers(0, retry_after) | headers)

    def server_error(self, status: int) -> Refusal:
        return refuse(status, 0, f"{status}: {HTTPStatus(status).phrase}")

    def malformed(self, detail: str) -> Refusal:
        return invalid("body", "BASE_TYPE_INVALID", detail)

    def role(self, name: str) -> str:
        if name not in self.roles:
            event = {"guild_id": self.guild_id, "role": {"id": super().role(name), "name": name}}
            self.gateway.dispatch("GUILD_ROLE_CREATE", event, GUILDS)
        return self.roles[name]

    def room_created(self, room: Chat) -> None:
        self.gateway.dispatch("CHANNEL_CREATE", objects.channel(self, room), GUILDS)

    def add_file(self, file: File) -> Json:
        self._files[file_id := self.snowflake()] = file
        url = f"{self.url}/attachments/{file_id}"
        info = {"id": file_id, "filename": file.name, "size": len(file.data), "content_type": file.mime}
        voice = {"duration_secs": 1.0, "waveform": "AAAA"} if file.voice else {}
        return {**info, **voice, "url": url, "proxy_url": url}

    async def thread_from(self, root: Message) -> str:
        if root.chat.peer:
            raise AssertionError("Discord has no threads in direct messages")
        if root.id not in self.threads:
            self.threads[root.id] = objects.thread(self, root.id, root.chat, root.author, root.text[:100] or "thread")
            self.gateway.dispatch("THREAD_CREATE", self.threads[root.id] | {"newly_created": True}, GUILDS)
        return root.id

    def archive(self, thread: str) -> None:
        self.threads[thread]["thread_metadata"] |= {"archived": True, "archive_timestamp": objects.now()}
        self.gateway.dispatch("THREAD_UPDATE", self.threads[thread], GUILDS)

    async def send_message(self, message: Message, mention: bool) -> None:
        body: Json = {f"files[{index}]": file for index, file in enumerate(message.files)}
        body["content"] = f"{self.mention(self.bot)} {message.text}" if mention else message.text
        body["flags"] = VOICE_MESSAGE if any(file.voice for file in message.files) else 0
        message.raw = posting.blank(self, message)
        posting.publish(self, message, body)

    async def send_edit(self, message: Message, text: str) -> None:
        posting.update(self, message, {"content": text})

    async def send_click(self, click: Interaction, message: Message, button: Button) -> None:
        self.interactivity.click(click, button)

    async def send_command(self, command: Interaction, name: str, args: str) -> None:
        await self.interactivity.command(command, name, args)

    async def send_submission(self, submission: Interaction, modal: Modal, text: str) -> None:
        self.interactivity.submit(submission, modal, text)
