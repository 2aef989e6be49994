"""Which rooms the whole team may read, as their platforms say."""

import asyncio
import logging
from contextlib import nullcontext

from channels.failures import ChannelError
from gateway.core.addresses import Address
from gateway.runtime.runtime import Services

log = logging.getLogger(__name__)

FRESH_SECONDS = 60
PATIENCE_SECONDS = 3


async def is_public(services: Services, address: Address) -> bool:
    """A room counts as private if its platform cannot say."""
    known, now, room = await services.resource(_answers), services.clock.now(), (address.account, address.chat)
    if room in known and 0 <= now - known[room][0] < FRESH_SECONDS:
        return known[room][1]
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            public = await services.is_public(address)
    except (ChannelError, TimeoutError) as error:
        log.warning("The memories of %s stay there, since it may be private: %s", address, error)
        public = False
    known[room] = now, public
    return public


def _answers(services: Services) -> nullcontext[dict[tuple[str, str], tuple[float, bool]]]:
    return nullcontext({})
