"""What the cases need from a fake of the platform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from channels.events import Place
from channels.platforms import Platform


@dataclass(frozen=True, slots=True)
class Shown:
    """One of the bot's messages as a person sees it: the text with its markup resolved, and the buttons' labels."""

    id: str
    text: str
    buttons: tuple[str, ...] = ()


class Driver(Protocol):
    """The cases' handle on a fake platform.

    Plays one person, with the id `user`, who shares `room` with the bot and has a `direct` chat with it.
    """

    platform: Platform
    settings: Mapping[str, str]
    """The account's keys in gateway.yaml. The secret that the platform checks is called `token`."""
    user: str
    room: Place
    direct: Place

    async def say(self, place: Place, text: str, *, mention: bool = False) -> str:
        """Returns the message's id."""

    async def redeliver(self, message: str) -> None: ...

    async def send_unparsable(self) -> None:
        """Deliver an event that the adapter cannot read."""

    async def command(self, place: Place, name: str, text: str) -> None: ...

    async def click(self, message: str, label: str) -> None: ...

    async def notice(self) -> str:
        """Wait for the answer to the last click or command."""

    async def prompted(self) -> None:
        """Wait for the prompt that answers the last click."""

    async def submit(self, text: str) -> None:
        """Answer that prompt."""

    def shown(self, place: Place) -> Sequence[Shown]:
        """The bot's messages that are in this place now, oldest first."""
