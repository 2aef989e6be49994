"""The operator's side of one chat. A browser and the terminal both act through this."""

from dataclasses import dataclass

from sqlmodel import col, select

from channels.content import Reply
from channels.events import Click, Notice, Place, Response, Submission, User
from channels.web.inbound import typed
from gateway.config.project import Project, Seed
from gateway.core.addresses import CONSOLE
from gateway.core.clock import utc
from gateway.core.people import OPERATOR
from gateway.core.places import address_of, conversation_id
from gateway.pipeline.inbound import dispatch
from gateway.pipeline.inbound.stopping import stop_running_turn
from gateway.runtime import web_messages
from gateway.runtime.outbox.delivery_state import next_due
from gateway.runtime.runtime import Runtime
from gateway.security.guard.rules import Tier
from gateway.storage.db.tables import ConsoleMessage
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns

THREAD_NAME = r"[\w-]{1,64}"
_USER = User(id=OPERATOR.user, name=OPERATOR.name)


def first_seed(project: Project) -> Seed | None:
    """Where a newcomer starts. A seed with a rule that asks for approval shows best what the gateway is for."""
    seeds = project.seeds.values()
    return max(seeds, key=lambda seed: any(rule.tier is Tier.APPROVE for rule in seed.settings.rules), default=None)


@dataclass(frozen=True)
class ChatClient:
    runtime: Runtime
    place: Place

    @property
    def chat(self) -> str:
        return web_messages.chat_of(self.place)

    @property
    def conversation(self) -> str:
        return conversation_id(self.place.channel, address_of(CONSOLE, self.place))

    async def say(self, id: str, text: str) -> None:
        """Saying it again with the same `id` is harmless. A person's words are stored as text, not Markdown."""
        store, key = self.runtime.store, f"said-{id}"
        text = self.runtime.secrets.mask(text)
        said_at = await store.write(web_messages.add, self.chat, key, Reply(markdown=text), from_person=True)
        answer = await dispatch.receive(self.runtime, CONSOLE, typed(key, self.place, _USER, text, utc(said_at)))
        if isinstance(answer, Notice):
            await store.write(web_messages.add, self.chat, f"told-{id}", Reply(markdown=answer.markdown))

    async def stop(self) -> None:
        """The Stop button, which ends only the running turn."""
        store = self.runtime.store
        answer = await store.write(stop_running_turn, self.runtime.project, self.conversation, OPERATOR)
        await store.write(web_messages.add, self.chat, f"told-{new_id()}", Reply(markdown=answer))

    async def press(self, value: str, text: str | None = None) -> Response:
        """A button, or with `text` the answer to the prompt that it brought up."""
        about = (new_id(), self.place, _USER, value)
        return await dispatch.receive(
            self.runtime, CONSOLE, Click(*about) if text is None else Submission(*about, text)
        )

    def is_busy(self, tx: Tx) -> bool:
        """Whether more is on its way. Ask before reading the message store, or the last of it may be missed."""
        return bool(turns.next_turns(tx, self.conversation) or next_due(tx, CONSOLE, self.place.channel))

    def changed_since(self, tx: Tx, version: int) -> list[ConsoleMessage]:
        changed = select(ConsoleMessage).where(ConsoleMessage.chat == self.chat, ConsoleMessage.version > version)
        return tx.rows(ConsoleMessage, changed.order_by(col(ConsoleMessage.id)))
