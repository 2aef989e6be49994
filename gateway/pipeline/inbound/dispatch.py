"""Takes an event from any account. When this returns, whatever the event means is on disk."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from channels.events import Click, Command, Message, Response, Submission
from channels.failures import Unavailable
from gateway.core.people import Actor
from gateway.core.secrets import all_storable
from gateway.features.handoff import state as handoffs
from gateway.hitl.approvals import decisions
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.pipeline.inbound import commands, login, messages, skill_commands, staff, turn_buttons
from gateway.pipeline.inbound.routing import is_admitted, route
from gateway.pipeline.turns import live_message
from gateway.runtime.identity import LIVE_PATIENCE, identify
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import Approval
from gateway.storage.db.transaction import TurnQueued, Tx

_Who = Callable[[], Awaitable[Actor]]
"""Gives an event's author. That may take a call to the platform, which most of a room's chatter is spared."""


class ReadAgain(Unavailable):
    """A message that cannot be taken in yet, since the platform has not said who wrote it or what it stands under."""


async def receive(
    runtime: Runtime,
    account: str,
    event: Message | Command | Click | Submission,
    room: str | None = None,
    patience: float = LIVE_PATIENCE,
    author: Actor | None = None,
) -> Response:
    """`room` is the platform's own id, for a room that has moved: it counts its messages from 1 again.

    The console gives `author`, since its visitors keep the identity with which they signed in.
    """
    event, room = all_storable((event, room))
    key = inbox_key(account, event, room)

    async def who() -> Actor:
        return author or await identify(runtime, account, event.author, patience)

    if isinstance(event, Message):
        if not await _is_under_handoff(runtime, account, event, key, who):
            await _receive_message(runtime, account, event, key, who)
        return None
    return await _respond(runtime, account, event, key, who)


def inbox_key(account: str, event: Message | Command | Click | Submission, room: str | None = None) -> str:
    return f"{account} {room or event.place.channel} {event.id}"


def without_secrets(runtime: Runtime, message: Message) -> Message:
    quoted = message.quoted and replace(message.quoted, text=runtime.secrets.mask(message.quoted.text))
    return replace(message, text=runtime.secrets.mask(message.text), quoted=quoted)


async def _respond(
    runtime: Runtime, account: str, event: Command | Click | Submission, key: str, who: _Who
) -> Response:
    actor = await who()
    if isinstance(event, Command) and await _runs_skill(runtime, account, event, actor):
        await _receive_message(runtime, account, skill_commands.as_message(event, runtime.clock.now()), key, who)
        return None
    if isinstance(event, Command) and event.name == login.COMMAND:
        return await runtime.store.write(login.answer, runtime, account, event, actor, key)
    if isinstance(event, Command):
        masked = replace(event, text=runtime.secrets.mask(event.text))
        return await runtime.store.write(commands.run, runtime.project, account, masked, actor, key)
    if isinstance(event, Click) and event.value.startswith(live_message.BUTTON):
        return await runtime.store.write(turn_buttons.press, runtime.project, account, event, actor)
    text = runtime.secrets.mask(event.text) if isinstance(event, Submission) else None
    if text is not None and (choice := Choice.parse(event.value)) and choice.action == Action.REPLY:
        return await runtime.store.write(staff.accept_typed, runtime.project, choice.approval, text, actor, key)
    return await decisions.respond(runtime.store, runtime.project, runtime.secrets, actor, event.value, text)


async def _runs_skill(runtime: Runtime, account: str, command: Command, actor: Actor) -> bool:
    here = route(runtime.project, account, command.place)
    if not (here and command.name in here.seed.skills.commands):
        return False
    return await runtime.store.read(is_admitted, runtime.project, here, command.author, actor)


async def _is_under_handoff(runtime: Runtime, account: str, message: Message, key: str, who: _Who) -> bool:
    """If so, it is dealt with here. No seed hears it, even one that answers in the staff's room."""
    if not handoffs.is_staff_room(runtime.project, account, message.place):
        return False

    def find(tx: Tx) -> Approval | None:
        handoff = handoffs.above(tx, account, message)
        if not handoff and runtime.adapters[account].has_history and handoffs.may_answer_new_card(tx, account, message):
            raise ReadAgain("a hand-off's card has no id yet")
        return handoff

    if not (handoff := await runtime.store.read(find)):
        return False
    author = await who()
    if author.unknown_roles:
        raise ReadAgain(f"{author.id} could not be looked up")
    await runtime.store.write(staff.accept, runtime.project, handoff, without_secrets(runtime, message), author, key)
    return True


async def _receive_message(runtime: Runtime, account: str, message: Message, key: str, who: _Who) -> None:
    project, follows_threads = runtime.project, runtime.adapters[account].follows_threads
    here = route(project, account, message.place)
    if here and messages.may_concern(here, message, follows_threads):
        masked = without_secrets(runtime, message)
        author = await who()
        in_doubt = not author.unknown_roles.isdisjoint(here.binding.allow or project.approvers)
        in_doubt |= message.author.unverified and not here.binding.allow
        if in_doubt and not await runtime.store.read(is_admitted, project, here, message.author, author):
            raise ReadAgain(f"{author.id} could not be looked up")
        runtime.store.announce([TurnQueued(here.conversation)])  # ahead of time, so that its claim shares the commit
        await runtime.store.write(messages.accept, project, here, masked, author, key, follows_threads)
