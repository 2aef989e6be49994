import pytest

from channels.content import Reply
from channels.events import Place, Renumbered
from gateway.core.addresses import PROGRAM
from gateway.runtime.outbox import messages
from gateway.runtime.outbox.delivery import GIVE_UP_AFTER
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.storage.db.tables import Delivery, OutboundMessage


async def test_what_waits_for_an_account_that_was_removed_is_given_up_after_a_day(site):
    desk = await site.desk()
    await site.start()
    for account in ("gone", PROGRAM):
        await site.runtime.store.write(messages.post, account, Place("C1"), Reply(markdown="Hello"), seed="shop")
    for wait, status in ((GIVE_UP_AFTER - 1, Delivery.DUE), (2, Delivery.FAILED)):
        await site.advance(wait)
        await site.service.supervisor.fail_orphaned()
        assert [post.status for post in site.rows(OutboundMessage, account="gone")] == [status]
    assert site.rows(OutboundMessage, account=PROGRAM, status=Delivery.DUE)
    await desk.reviews.expect("A reply for gone:C1 could not be delivered: the account is not in the config")


async def test_an_event_that_keeps_failing_is_reported_and_then_acknowledged(site, monkeypatch, caplog):
    desk = await site.desk("telegram")
    await site.start()
    monkeypatch.setattr(MovedRooms, "add", lambda *_: 1 / 0)
    receive, event = site.service.supervisor.connections["telegram"].receive, Renumbered("-1", "-2")
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            await receive(event)
    assert await receive(event) is None
    await desk.reviews.expect("failed 3 times with ZeroDivisionError, and was skipped")
    assert "division by zero" in caplog.text
