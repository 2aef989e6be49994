"""The keys of a seed's `handoff`."""

from gateway.core.clock import UNITS
from gateway.core.names import Destination, PersonName
from gateway.core.settings import Duration, Many, Settings


class HandoffSettings(Settings):
    """Where a seed hands conversations over, who may answer them there, and after how long a silence it resumes."""

    never_empty = ("staff",)

    to: Destination
    staff: Many[PersonName]
    timeout: Duration = UNITS["d"]
