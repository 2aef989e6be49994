"""From a platform's user to the gateway's actor, with those of their roles that the config names."""

import asyncio
import logging

from channels.events import User
from channels.failures import ChannelError
from gateway.core.people import Actor
from gateway.runtime.runtime import Runtime

log = logging.getLogger(__name__)

LONGEST_NAME = 64


async def identify(runtime: Runtime, account: str, user: User, patience: float = 2) -> Actor:
    """If the platform cannot say in time which roles they have, they have none."""
    prefix = f"{account}:role:"
    wanted = {role.removeprefix(prefix) for role in runtime.project.roles if role.startswith(prefix)}
    held = user.roles
    if wanted and held is None and account in runtime.adapters:
        try:
            async with asyncio.timeout(patience):
                held = await runtime.adapters[account].roles(user.id, wanted)
        except (ChannelError, TimeoutError) as error:
            log.warning("%s: the roles of %s could not be looked up: %s", account, user.id, error or "no answer")
    name = " ".join(runtime.secrets.mask(user.name).split())[:LONGEST_NAME] or user.id
    roles = frozenset(prefix + role for role in held or () if role in wanted)
    return Actor(id=f"{account}:user:{user.id}", name=name, roles=roles)


async def refresh_roles(runtime: Runtime, actor: Actor) -> Actor:
    """The same person with the roles that they have now."""
    return await identify(runtime, actor.account, User(actor.user, actor.name), 10) if actor.roles else actor
