"""The sections of a seed's system prompt, the most stable first."""

import re

from gateway.basics.addresses import CONSOLE, Address
from gateway.basics.people import Actor
from gateway.config.project import Seed
from gateway.loop.agent import ContextSource
from gateway.loop.turn import Turn
from gateway.runtime import Runtime


def sources(runtime: Runtime, seed: Seed) -> list[ContextSource]:
    async def persona(turn: Turn) -> str:
        name = f"Your name is {seed.settings.name}.\n" if seed.settings.name else ""
        return runtime.secrets.mask(name + seed.settings.instructions)

    async def situation(turn: Turn) -> str:
        now = f"The time is {runtime.project.local_time(runtime.clock.now()):%A %Y-%m-%d %H:%M %Z}."
        if is_shared(Address.parse(turn.address)):
            return f"{now} This is a group chat: each message starts with its author's name in brackets."
        return f"{now} You are talking with {speaker(runtime, turn.requester)}."

    return [persona, situation]


def is_shared(address: Address) -> bool:
    return not address.peer and address.account != CONSOLE


def speaker(runtime: Runtime, actor: Actor) -> str:
    """People choose their own display names, so one is cut down to what cannot pass for an instruction or a label."""
    if actor.id in runtime.project.people:
        return runtime.project.people.key(actor.id)
    return re.sub(r"[^\w .'-]", "", actor.name)[:32].strip() or actor.user
