"""Time zones, in any letter case."""

import functools
import zoneinfo
from typing import Annotated

from pydantic import AfterValidator

from gateway.core.settings import nearest


@functools.cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in zoneinfo.available_timezones()}


def _zone(name: str) -> str:
    if name.lower() in _zones():
        return _zones()[name.lower()]
    near = nearest(name, (zone for zone in _zones().values() if "/" in zone))
    raise ValueError(f"`{name}` is not a time zone. Write one such as {near or 'Europe/Berlin'}")


TimeZone = Annotated[str, AfterValidator(_zone)]
