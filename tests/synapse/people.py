"""People on a real homeserver, each with nio's own client. Tests drive them like those on the fakes."""

import asyncio
import contextlib
import io
import re

import nio
from nio.crypto import decrypt_attachment
from nio.store import SqliteMemoryStore

from tests.fakes.chat import Chat, Message
from tests.fakes.records import Button, User
from tests.fakes.waiting import PATIENCE
from tests.synapse.server import PASSWORD

_CHOICE = re.compile(r"^(✅|❌|\d\ufe0f\u20e3|🔟) (.+)$", re.MULTILINE)


def choices_in(text):
    """What a person reads under a card: each choice's sign and name."""
    *above, how = text.split("\n\n")
    return _CHOICE.findall(above[-1]) if how.startswith("React to this message") else []


def written(text, *, mention=None, thread=None, reply_to=None):
    """A message as Element writes it. `mention` is the id of the bot, whose name is Sam."""
    content = {"msgtype": "m.text", "body": text, "m.mentions": {}}
    if mention:
        pill = f'<a href="https://matrix.to/#/{mention}">Sam</a>: {text}'
        formatted = {"format": "org.matrix.custom.html", "formatted_body": pill}
        content |= {"body": f"Sam: {text}", **formatted, "m.mentions": {"user_ids": [mention]}}
    relation = {"m.in_reply_to": {"event_id": reply_to or thread}} if reply_to or thread else {}
    if thread:
        relation |= {"rel_type": "m.thread", "event_id": thread, "is_falling_back": not reply_to}
    return content | ({"m.relates_to": relation} if relation else {})


class Person:
    """A device that syncs in the background, and encrypts wherever a room asks for it."""

    def __init__(self, login, on_event):
        self.login = login
        config = nio.AsyncClientConfig(store=SqliteMemoryStore, max_timeout_retry_wait_time=0.2)
        self.client = nio.AsyncClient(login.url, config=config)
        self.client.restore_login(login.id, login.device, login.token)
        self.client.add_event_callback(lambda room, event: on_event(self, room.room_id, event), nio.Event)
        self._sending = asyncio.Lock()

    async def start(self):
        await self.client.keys_upload()
        only = {"room": {"timeline": {"limit": 1000}, "ephemeral": {"not_types": ["*"]}}}
        self._syncing = asyncio.create_task(self.client.sync_forever(10_000, only))

    async def close(self):
        self._syncing.cancel()
        await asyncio.gather(self._syncing, return_exceptions=True)
        await self.client.close()

    async def _seen(self, room):
        async with asyncio.timeout(PATIENCE):
            while room not in self.client.rooms:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        return self.client.rooms[room]

    async def send(self, room, content):
        async with self._sending:
            await self._seen(room)
            if self.client.should_query_keys:
                await self.client.keys_query()
            sent = await self.client.room_send(room, "m.room.message", content, ignore_unverified_devices=True)
        return sent.event_id

    async def upload(self, room, file):
        encrypt = (await self._seen(room)).encrypted
        done, key = await self.client.upload(io.BytesIO(file.data), file.mime, encrypt=encrypt, filesize=len(file.data))
        where = {"file": key | {"url": done.content_uri}} if encrypt else {"url": done.content_uri}
        return {"msgtype": "m.file", "filename": file.name, "info": {"mimetype": file.mime}, **where}

    async def download(self, content):
        file = content.get("file")
        data = (await self.client.download((file or content)["url"])).body
        return decrypt_attachment(data, file["key"]["k"], file["hashes"]["sha256"], file["iv"]) if file else data


class Matrix:
    """A bot's account and the people around it. Each chat shows what the person who made it can read there."""

    name = "matrix"
    ack_deadline = PATIENCE

    def __init__(self, synapse):
        self.synapse, self.account = synapse, synapse.register("sam")
        self.bot = User(self.account.id, "Sam", bot=True)
        self.settings = {"homeserver": synapse.url, "user": self.account.id, "password": PASSWORD}
        self.people, self.chats, self.rooms, self.dms, self.violations = {}, {}, {}, {}, []
        self._users, self._watchers, self._reactions = {}, {}, {}

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(*(person.close() for person in self.people.values()))

    def user(self, name):
        return self._users[name]

    def room(self, name):
        return self.rooms[name]

    def dm(self, user):
        return self.dms[user]

    async def connected(self, timeout=PATIENCE):
        """The homeserver keeps whatever is said, so nobody has to wait."""

    async def sign_up(self, name):
        if name not in self._users:
            login = self.synapse.register(name)
            self._users[name] = user = User(login.id, name)
            self.people[user] = Person(login, self._show)
            await self.people[user].start()
        return self._users[name]

    async def open_room(self, name, *members, **settings):
        """The bot is invited, and has to join by itself."""
        first, *others = [self.people[await self.sign_up(member)] for member in members]
        id = first.login.create_room(self.account, *(other.login for other in others), **settings)
        self.rooms[name] = self.watch(first, Chat(self, id, name))
        for other in others:
            other.login.join(id)
        return self.rooms[name]

    async def open_dm(self, name, **settings):
        person = self.people[user := await self.sign_up(name)]
        id = person.login.create_room(self.account, is_direct=True, preset="trusted_private_chat", **settings)
        self.dms[user] = self.watch(person, Chat(self, id, name, user))
        return self.dms[user]

    def watch(self, person, chat):
        self.chats[chat.id], self._watchers[chat.id] = chat, person
        return chat

    async def joined(self, *chats):
        """Wait until everyone in these chats has seen the bot join."""

        def is_seen(chat):
            rooms = [person.client.rooms.get(chat.id) for person in self.people.values()]
            members = [room.users.get(self.bot.id) for room in rooms if room]
            return members and all(member and not member.invited for member in members)

        async with asyncio.timeout(4 * PATIENCE):
            while not all(map(is_seen, chats)):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    # What follows is called by `Chat` and `Message`.

    def next_message_id(self, chat):
        return ""

    async def thread_from(self, root):
        return root.id

    async def send_message(self, message, mention):
        person, room, reply_to = self.people[message.author], message.chat.id, message.reply_to
        how = {"mention": mention and self.bot.id, "thread": message.thread, "reply_to": reply_to and reply_to.id}
        content = written(message.text, **how)
        for file in message.files:
            content |= await person.upload(room, file)
        message.id = await person.send(room, content)
        message.chat.add(message)

    async def send_click(self, click, message, button):
        """A reaction can be made only once, so an earlier one is taken back first."""
        login, which = self.people[click.user].login, (click.user, message.id, button.value)
        if which in self._reactions:
            await asyncio.to_thread(login.redact, message.chat.id, self._reactions[which])
        self._reactions[which] = await asyncio.to_thread(login.react, message.chat.id, message.id, button.value)
        click.acknowledge()

    def _show(self, person, room, event):
        if self._watchers.get(room) is not person or event.sender != self.bot.id:
            return
        chat, content = self.chats[room], event.source["content"]
        relation = content.get("m.relates_to", {})
        if isinstance(event, nio.MegolmEvent):
            self.violations.append(f"{person.login.id} cannot decrypt {event.event_id}")
        elif isinstance(event, nio.RedactionEvent):
            with contextlib.suppress(KeyError):
                chat.by_id[event.redacts].remove()
        elif relation.get("rel_type") == "m.replace":
            text = content["m.new_content"]["body"]
            chat.by_id[relation["event_id"]].revise(text, _buttons(text))
        elif "msgtype" in content and event.event_id not in chat.by_id:
            thread = relation["event_id"] if relation.get("rel_type") == "m.thread" else None
            text = content["body"]
            chat.add(Message(chat, event.event_id, self.bot, text, content, _buttons(text), thread))


def _buttons(text):
    return [Button(label, sign) for sign, label in choices_in(text)]
