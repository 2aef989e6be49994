"""The keys of a seed's `handoff`."""

from typing import Annotated

from pydantic import AfterValidator

from gateway.core.addresses import Address
from gateway.core.clock import UNITS
from gateway.core.names import Destination, PersonName
from gateway.core.settings import Duration, Many, Settings


def _whole_room(address: Address) -> Address:
    if address.thread:
        room = address._replace(thread=None)
        raise ValueError(f"staff answer in a card's own thread, so the card cannot be in one. Write `{room}`")
    return address


class HandoffSettings(Settings):
    """Where a seed hands conversations over, who may answer them there, and after how long a silence it resumes."""

    never_empty = ("staff",)

    to: Annotated[Destination, AfterValidator(_whole_room)]
    """The room where staff get the cards."""
    staff: Many[PersonName]
    """The people or roles who may answer."""
    timeout: Duration = UNITS["d"]
    """The seed resumes after this much silence."""
