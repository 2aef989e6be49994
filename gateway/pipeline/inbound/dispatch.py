"""Takes an event from any account. When this returns, whatever the event means is on disk."""

from dataclasses import replace

from channels.events import Click, Command, Message, Response, Submission
from channels.failures import Unavailable
from gateway.core.people import Actor
from gateway.core.secrets import all_storable
from gateway.features.handoff import state as handoffs
from gateway.hitl.approvals import decisions
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.pipeline.inbound import commands, messages, skill_commands, staff, turn_buttons
from gateway.pipeline.inbound.routing import is_admitted, route
from gateway.pipeline.turns import live_message
from gateway.runtime.identity import LIVE_PATIENCE, identify
from gateway.runtime.runtime import Runtime


class UnknownAuthor(Unavailable):
    """A message that has to be read again, since the platform did not say whether its author is admitted."""


async def receive(
    runtime: Runtime,
    account: str,
    event: Message | Command | Click | Submission,
    room: str | None = None,
    patience: float = LIVE_PATIENCE,
) -> Response:
    """`room` is the platform's own id, for a room that has moved: it counts its messages from 1 again."""
    event, room = all_storable((event, room))
    key = inbox_key(account, event, room)
    if isinstance(event, Message):
        if not await _is_under_handoff(runtime, account, event, key, patience):
            await _receive_message(runtime, account, event, key, patience)
        return None
    return await _respond(runtime, account, event, key)


def inbox_key(account: str, event: Message | Command | Click | Submission, room: str | None = None) -> str:
    return f"{account} {room or event.place.channel} {event.id}"


def without_secrets(runtime: Runtime, message: Message) -> Message:
    quoted = message.quoted and replace(message.quoted, text=runtime.secrets.mask(message.quoted.text))
    return replace(message, text=runtime.secrets.mask(message.text), quoted=quoted)


async def _respond(runtime: Runtime, account: str, event: Command | Click | Submission, key: str) -> Response:
    actor = await identify(runtime, account, event.author)
    if isinstance(event, Command) and await _runs_skill(runtime, account, event, actor):
        await _receive_message(runtime, account, skill_commands.as_message(event, runtime.clock.now()), key)
        return None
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


async def _is_under_handoff(runtime: Runtime, account: str, message: Message, key: str, patience: float) -> bool:
    """If so, it is dealt with here. No seed hears it, even one that answers in the staff's room."""
    if not handoffs.is_staff_room(runtime.project, account, message.place):
        return False
    if not (handoff := await runtime.store.read(handoffs.above, account, message)):
        return False
    author = await identify(runtime, account, message.author, patience)
    if author.unknown_roles:
        raise UnknownAuthor(f"{author.id} could not be looked up")
    await runtime.store.write(staff.accept, runtime.project, handoff, without_secrets(runtime, message), author, key)
    return True


async def _receive_message(
    runtime: Runtime, account: str, message: Message, key: str, patience: float = LIVE_PATIENCE
) -> None:
    project, follows_threads = runtime.project, runtime.adapters[account].follows_threads
    here = route(project, account, message.place)
    if here and messages.may_concern(here, message, follows_threads):
        masked = without_secrets(runtime, message)
        author = await identify(runtime, account, message.author, patience)
        in_doubt = not author.unknown_roles.isdisjoint(here.binding.allow or project.approvers)
        in_doubt |= message.author.unverified and not here.binding.allow
        if in_doubt and not await runtime.store.read(is_admitted, project, here, message.author, author):
            raise UnknownAuthor(f"{author.id} could not be looked up")
        await runtime.store.write(messages.accept, project, here, masked, author, key, follows_threads)
