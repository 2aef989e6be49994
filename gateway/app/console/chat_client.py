"""A person's side of one chat. A browser and the terminal both act through this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlmodel import col, select

from channels.content import Reply
from channels.events import Attachment, Click, Command, Message, Notice, Place, Response, Submission, User
from channels.web.inbound import typed
from gateway.app.console.chat import uploads
from gateway.config.project import Project, Seed
from gateway.core.addresses import CONSOLE
from gateway.core.clock import utc
from gateway.core.people import OPERATOR, Actor
from gateway.core.places import address_of, conversation_id
from gateway.pipeline.inbound import commands, dispatch
from gateway.pipeline.inbound.stopping import stop_running_turn
from gateway.runtime import web_messages
from gateway.runtime.runtime import Runtime
from gateway.security.guard.rules import Tier
from gateway.storage.db.tables import ConsoleMessage, Delivery, OutboundMessage
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns

THREAD_NAME = r"[\w-]{1,64}"


def first_seed(project: Project) -> Seed | None:
    """Where a newcomer starts. A seed with a rule that asks for approval shows best what the gateway is for."""
    seeds = project.seeds.values()
    return max(seeds, key=lambda seed: any(rule.tier is Tier.APPROVE for rule in seed.settings.rules), default=None)


@dataclass(frozen=True)
class ChatClient:
    """One chat, as `actor` uses it."""

    runtime: Runtime
    place: Place
    actor: Actor = OPERATOR

    @classmethod
    def of(cls, runtime: Runtime, actor: Actor, seed: str, thread: str | None = None) -> Self:
        """Their own chat of that name. No name leads to anyone else's."""
        return cls(runtime, web_messages.place_for(actor.id, seed, thread), actor)

    @property
    def thread(self) -> str | None:
        """The name by which its owner knows it."""
        return web_messages.thread_name(self.chat)

    @property
    def _user(self) -> User:
        return User(id=self.actor.user, name=self.actor.name)

    @property
    def chat(self) -> str:
        return web_messages.chat_of(self.place)

    @property
    def conversation(self) -> str:
        return conversation_id(self.place.channel, address_of(CONSOLE, self.place))

    async def say(self, id: str, text: str, files: Sequence[str] = ()) -> None:
        """Saying it again with the same `id` is harmless. `files` are the keys of the actor's uploads."""
        id = f"{web_messages.namespace(self.actor.id)}{id}"  # the client chose it, so it may be someone else's too
        store, key = self.runtime.store, f"said-{id}"
        text = self.runtime.secrets.mask(text)
        said_at, attached = await store.write(self._add_said, key, text, files)
        about = (key, self.place, self._user, text, utc(said_at))
        known = commands.names(self.runtime.project.seeds[self.place.channel])
        answer = await self._send(Message(*about, attachments=attached) if attached else typed(*about, known))
        if isinstance(answer, Notice):
            await store.write(web_messages.add, self.chat, f"told-{id}", Reply(markdown=answer.markdown))

    def _add_said(self, tx: Tx, key: str, text: str, files: Sequence[str]) -> tuple[float, tuple[Attachment, ...]]:
        """A person's words are stored as text, not Markdown."""
        attached = uploads.attach(tx, self.actor.id, key, files)
        return web_messages.add(tx, self.chat, key, Reply(markdown=text), from_person=True, files=attached), attached

    async def stop(self) -> None:
        """The Stop button, which ends only the running turn."""
        await self.runtime.store.write(self._stop)

    def _stop(self, tx: Tx) -> None:
        """An answer that is being written gets its own mark, so nothing is added under it."""
        answer = stop_running_turn(tx, self.runtime.project, self.conversation, self.actor)
        last = tx.get(ConsoleMessage, "-id", chat=self.chat)
        if not (last and isinstance(last.content, Reply) and last.content.unfinished):
            web_messages.add(tx, self.chat, f"told-{new_id()}", Reply(markdown=answer))

    async def press(self, value: str, text: str | None = None) -> Response:
        """A button, or with `text` the answer to the prompt that it brought up."""
        about = (new_id(), self.place, self._user, value)
        return await self._send(Click(*about) if text is None else Submission(*about, text))

    async def _send(self, event: Message | Command | Click | Submission) -> Response:
        return await dispatch.receive(self.runtime, CONSOLE, event, author=self.actor)

    def is_busy(self, tx: Tx) -> bool:
        """Whether more is on its way. Ask before reading the message store, or the last of it may be missed."""
        due = {"status": Delivery.DUE, "account": CONSOLE, "chat": self.place.channel, "place": self.place}
        return bool(turns.next_turns(tx, self.conversation) or tx.get(OutboundMessage, "", **due))

    def changed_since(self, tx: Tx, version: int) -> list[ConsoleMessage]:
        changed = select(ConsoleMessage).where(ConsoleMessage.chat == self.chat, ConsoleMessage.version > version)
        return tx.rows(ConsoleMessage, changed.order_by(col(ConsoleMessage.id)))
