"""The tools of the projects that these tests write."""

from typing import Literal

from seedgate import tool


@tool(read_only=True)
def track(parcel: int) -> str:
    """Find a parcel."""


@tool(category="financial", capabilities=["financial"])
def credit(parcel: int, amount: float) -> str:
    """Pay for a lost parcel."""


@tool(category="logistics")
def reroute(
    parcel: int, hub: Literal["north", "south"] = "north", urgent: bool = False, note: str | None = None
) -> str:
    """Send a parcel another way."""


@tool(needs=["shell"])
def print_label(command: str) -> str:
    """Run the label printer."""
