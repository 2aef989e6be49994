"""Which rooms the whole team may read, as their platforms say."""

import asyncio
import logging
from typing import Any
from weakref import WeakKeyDictionary

from channels.contract import Adapter
from channels.failures import ChannelError
from gateway.core.addresses import Address
from gateway.runtime.runtime import Runtime

log = logging.getLogger(__name__)

FRESH_SECONDS = 60
PATIENCE_SECONDS = 3

_answers: WeakKeyDictionary[Adapter[Any], dict[str, tuple[float, bool]]] = WeakKeyDictionary()


async def is_public(runtime: Runtime, address: Address) -> bool:
    """A room counts as private if its platform cannot say."""
    if not (adapter := runtime.adapters.get(address.account)):
        return False
    known, now = _answers.setdefault(adapter, {}), runtime.clock.now()
    if address.chat in known and 0 <= now - known[address.chat][0] < FRESH_SECONDS:
        return known[address.chat][1]
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            public = await adapter.is_public(address.chat)
    except (ChannelError, TimeoutError) as error:
        log.warning("The memories of %s stay there, since it may be private: %s", address, error)
        public = False
    known[address.chat] = now, public
    return public
