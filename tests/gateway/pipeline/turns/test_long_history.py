"""A turn's cost must not grow with its conversation. SQLite's count of steps shows that without a clock."""

import pytest
from sqlalchemy import event, insert
from sqlalchemy.pool import Pool

from gateway.storage.db.tables import Conversation, TurnRow
from gateway.storage.db.transaction import new_id, table_of
from tests.fakes import ToolCall


def lengthen(tx, turns):
    last = tx.get(TurnRow, "-position")
    same = {column.name: getattr(last, column.name) for column in table_of(TurnRow).c}
    rows = [same | {"id": new_id(), "position": last.position + number} for number in range(1, turns + 1)]
    tx.connection.execute(insert(table_of(TurnRow)), rows)
    tx.update(Conversation, {"id": last.conversation}, counter=last.position + turns)


@pytest.fixture
def steps():
    """It gets an item for each hundred steps, on any connection."""
    counted = []

    def count(connection, _):
        connection.set_progress_handler(lambda: counted.append(1), 100)

    event.listen(Pool, "connect", count)
    yield counted
    event.remove(Pool, "connect", count)


@pytest.mark.parametrize("in_a_new_thread", [False, True])
async def test_no_query_of_an_approved_call_reads_all_of_a_persons_turns(site, steps, in_a_new_thread):
    desk = await site.desk("slack", tools=["add_note"], rules=[{"tool": "add_note", "tier": 3}])
    desk.seed["channels"].append({"address": "slack:dm", "allow": ["slack:user:" + desk.platform.user("ana").id]})
    direct = desk.platform.dm(desk.platform.user("ana"))
    await site.start()

    async def steps_of_a_turn(chat):
        await site.advance(1)  # so that the earlier turns are older
        steps.clear()
        turn = await site.ask(chat, "ana", ToolCall("add_note", {"text": new_id()}))
        await desk.press(await desk.card(), "ravi", "Approve")
        await turn.answered()
        await site.settle()
        return len(steps)

    costs = []
    for more in (1000, 5000):
        await steps_of_a_turn(direct)
        await site.runtime.store.write(lengthen, more)
        await steps_of_a_turn(direct)  # this has the history summarised
        costs.append(await steps_of_a_turn(desk.room if in_a_new_thread else direct))
    assert 0 < costs[1] < 1.5 * costs[0]
