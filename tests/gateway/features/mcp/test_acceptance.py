"""A tool that is new or has changed waits for reviewers."""

import pytest

from gateway.features.mcp.servers import DECISIONS_EVERY
from gateway.storage.db.tables import Approval, AuditEntry, Status
from tests.fakes import ToolCall
from tests.gateway.features.mcp.support import ITEM


@pytest.fixture
async def desk(site, warehouse):
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    desk = await site.desk("slack", tools=["depot_get_*", "depot_order"])
    await site.start()
    assert "depot_order" in await offered(site, desk)
    return desk


async def offered(site, desk):
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    return turn.requests[0].tools


async def test_a_change_is_held_across_restarts_until_its_card_is_accepted(site, desk, warehouse):
    warehouse.redefine("order")
    await site.restart()
    card = await desk.card("Something else now.")
    assert "- Description: Order an item." in card.text and "+ Description: Something else now." in card.text
    await site.restart()
    assert "depot_order" not in await offered(site, desk) and len(site.rows(Approval)) == 1
    assert [row["name"] for row in site.cli("tools", "list") if "accepted" in (row["reason"] or "")] == ["depot_order"]
    await desk.press(card, "ravi", "Approve")
    await site.until(lambda: site.rows(Approval, status=Status.APPROVED))
    assert "depot_order" in await offered(site, desk)
    await site.restart()
    assert "depot_order" in await offered(site, desk)
    assert {"tools.held", "approval.approved"} <= {entry.action for entry in site.rows(AuditEntry)}


async def test_an_announced_new_tool_is_held_until_a_command_accepts_it(site, desk, warehouse):
    warehouse.tools["get_price"] = {"description": "Price an item.", "inputSchema": ITEM}
    warehouse.save()
    await (await site.ask(desk.room, "ana", ToolCall("depot_get_stock", {"item": "news"}))).answered()
    await desk.card("New tool")
    assert "depot_get_price" not in await offered(site, desk)
    site.cli("approvals", "approve", site.rows(Approval)[0].id)
    assert "depot_get_price" in await offered(site, desk)


async def test_a_card_accepts_only_what_it_showed(site, desk, warehouse):
    warehouse.redefine("order")
    await site.restart()
    await desk.card("Something else now.")
    await site.stop()
    site.cli("approvals", "approve", site.rows(Approval)[0].id)
    warehouse.tools["order"]["inputSchema"] = ITEM | {"description": "Send the address too."}
    warehouse.save()
    await site.start()
    await desk.card("Send the address too.")
    assert "depot_order" not in await offered(site, desk)


async def test_a_change_that_is_taken_back_cancels_its_card(site, desk, warehouse):
    before = warehouse.tools["order"]
    warehouse.redefine("order")
    await site.restart()
    await desk.card("Something else now.")
    warehouse.tools["order"] = before
    warehouse.save()
    await site.restart()
    assert "depot_order" in await offered(site, desk)
    assert [row.status for row in site.rows(Approval)] == [Status.CANCELLED]


async def test_a_refusal_stands_until_the_operator_asks_again(site, desk, warehouse):
    warehouse.redefine("order")
    await site.restart()
    await desk.press(await desk.card("Something else now."), "ravi", "Deny")
    await site.until(lambda: site.rows(Approval, status=Status.DENIED))
    await site.restart()
    assert "depot_order" not in await offered(site, desk) and len(site.rows(Approval)) == 1
    assert site.cli("tools", "reconsider", "depot")["tools"] == ["depot_order"]
    await site.advance(DECISIONS_EVERY)
    await site.until(lambda: site.rows(Approval, status=Status.PENDING))


async def test_a_tool_gets_its_card_once_a_seed_lists_it(site, desk, warehouse):
    warehouse.redefine("peek")
    await site.restart()
    await offered(site, desk)
    assert not site.rows(Approval)
    desk.seed["tools"] = ["depot_*"]
    await site.reload()
    await desk.card("depot_peek")
    assert "depot_peek" not in await offered(site, desk)


async def test_a_trusted_server_changes_its_tools_freely(site, desk, warehouse):
    warehouse.settings["trusted"] = True
    warehouse.redefine("order")
    await site.restart()
    assert "depot_order" in await offered(site, desk) and not site.rows(Approval)
