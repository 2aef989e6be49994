"""The Stop button of a chat's page."""

import asyncio

from gateway.storage.db.tables import Approval, Status, TurnRow, TurnStatus
from tests.gateway.app.console.support import REFUND
from tests.harness import Hold


async def test_it_ends_the_running_turn_and_leaves_a_request_open(site, console):
    await console.start()
    await console.ask(REFUND)
    hold = Hold("Never said.")
    asking = asyncio.create_task(console.post("/chat/shop", text=site.director.script(hold).tag))
    await hold.reached()
    assert 'stop/chat/shop"' in await console.page("/chat/shop")
    await console.post("/stop/chat/shop")
    await site.until(lambda: site.rows(TurnRow, status=TurnStatus.ENDED, stopping=True))
    await asking
    hold.release()
    assert [approval.status for approval in site.rows(Approval)] == [Status.PENDING]
