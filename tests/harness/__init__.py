"""A whole gateway in the test's own process, over the fakes, with a manual clock and a scripted model.

    async def test_a_refund_waits(site):
        desk = await site.desk("slack", tools=["refund"])     # a seed, its room, and ravi and rosa as its reviewers
        await site.start()
        turn = await site.ask(desk.room, "ana", ToolCall("refund", {"order": 17, "amount": 20}))
        await desk.press(await desk.card(), "ravi", "Approve")
        await turn.answered()
        assert site.calls("refund") == [{"order": 17, "amount": 20}]

The `site` fixture is in tests/conftest.py, and the tools are in shop.py. Time stands still until `site.advance`, so a
back-off, a deadline or a streamed draft needs one. Sends are paced only with `site.paced = True`.
A seed steers only with `steering=True`, so that a message sent right behind another is always a turn of its own.
A test fails if a fake refused a request, unless it clears that fake's `violations`.
"""

from .clock import ManualClock
from .script import Hold, Script
from .site import PLATFORMS, Desk, Site, address, person

__all__ = ["PLATFORMS", "Desk", "Hold", "ManualClock", "Script", "Site", "address", "person"]
