"""From a platform's user to the gateway's actor, with those of their roles that the config names."""

import asyncio
import contextlib
import logging
from typing import Any

from channels.contract import Adapter
from channels.events import User
from channels.failures import ChannelError
from gateway.core.addresses import CONSOLE
from gateway.core.people import Actor
from gateway.runtime.runtime import Runtime

log = logging.getLogger(__name__)

LONGEST_NAME = 64
LIVE_PATIENCE = 2  # of the 3 s in which an event has to be acknowledged
PATIENCE = 10


async def identify(
    runtime: Runtime, account: str, user: User, patience: float = LIVE_PATIENCE, adapter: Adapter[Any] | None = None
) -> Actor:
    """If the platform cannot say in time which roles they have, those count as unknown."""
    prefix = f"{account}:role:"
    wanted = {role.removeprefix(prefix) for role in runtime.project.roles if role.startswith(prefix)}
    held, unknown = user.roles, frozenset[str]()
    if wanted and held is None and (adapter := adapter or runtime.adapters.get(account)):
        try:
            async with asyncio.timeout(patience):
                held = await adapter.roles(user.id, wanted)
        except (ChannelError, TimeoutError) as error:
            unknown = frozenset(prefix + role for role in wanted)
            log.warning("%s: the roles of %s could not be looked up: %s", account, user.id, error or "no answer")
    name = " ".join(runtime.secrets.mask(user.name).split())[:LONGEST_NAME] or user.id
    roles = frozenset(prefix + role for role in held or () if role in wanted)
    return Actor(id=f"{account}:user:{user.id}", name=name, roles=roles, unknown_roles=unknown)


async def refresh_roles(runtime: Runtime, actor: Actor) -> Actor:
    """The same person with the roles that they have now.

    In a scenario, those are the ones that it gave them. A sign-in provider cannot be asked again, so its groups stand.
    """
    if runtime.stand_in or actor.account == CONSOLE or not (actor.roles or actor.unknown_roles):
        return actor
    user, account = User(actor.user, actor.name), runtime.project.accounts.get(actor.account)
    if not account or actor.account in runtime.adapters:
        return await identify(runtime, actor.account, user, PATIENCE)
    # A program beside the gateway has no adapters. This one only asks, and never listens.
    async with contextlib.AsyncExitStack() as stack:
        adapter = account.platform.connect(account.settings, None)
        stack.push_async_callback(adapter.close)
        return await identify(runtime, actor.account, user, PATIENCE, adapter)
