"""Usage is written with whatever is written next, and is not lost while it waits."""

import pytest

from gateway.features.usage import ledger
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import TurnRow
from tests.fakes import ToolCall
from tests.gateway.storage.db.conftest import deployed, url  # noqa: F401


@pytest.mark.usefixtures("deployed")
async def test_a_turns_calls_are_listed_in_order_and_summed(site, room):
    site.seeds["shop"]["tools"] = ["lookup_order"]
    await site.start()
    await (await site.ask(room, "ana", ToolCall("lookup_order", {"order": 1}))).answered()
    store, project = site.runtime.store, site.runtime.project
    calls = await store.read(ledger.calls_of, site.rows(TurnRow)[0].id)
    assert [call.finish_reason for call in calls] == ["tool_calls", "stop"]
    (day,) = await store.read(ledger.totals, project, ledger.GROUPS, where={"seed": "shop"})
    assert day["calls"] == 2 and [day] == await store.read(ledger.totals, project, ledger.GROUPS, 0.0)


async def test_a_call_is_recorded_after_an_outage_of_the_database_and_at_a_shutdown(site, room, question, monkeypatch):
    def refuse(*_):
        raise StoreDown("it is down")

    await site.start()
    await question()
    with monkeypatch.context() as outage, pytest.raises(StoreDown):
        outage.setattr(site.runtime.store._writer, "_commit", refuse)
        await site.runtime.store.write(lambda tx: None)
    await question()
    await site.stop()
    assert site.cli("usage")[0]["calls"] == 2
