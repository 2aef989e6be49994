"""Whose vote counts, and whom a grant covers."""

import pytest

from gateway.core.errors import ActionError
from gateway.storage.db.tables import AuditEntry, TurnRow, TurnStatus
from tests.fakes import ToolCall
from tests.harness import person
from tests.promises.support import REFUND


async def test_an_approver_who_joins_a_request_cannot_approve_it(site):
    desk = await site.desk(tools=["refund"], group={"self_approval": False})
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    await site.ask(desk.room, "ravi", REFUND)
    await site.until(lambda: len(site.rows(TurnRow, status=TurnStatus.WAITING)) == 2)
    await (await desk.press(card, "ravi", "Approve")).expect_notice("someone else")
    assert not site.calls("refund")


async def test_a_vote_from_before_an_edit_does_not_count_after_it(site):
    desk = await site.desk(tools=["refund"], group={"quorum": 2, "self_approval": True})
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    await desk.press(card := await desk.card(), "ravi", "Approve")
    await card.until(lambda message: "1 of 2 votes" in message.text)
    await desk.type_in(card, "rosa", "Edit", "amount: 90")
    await card.until(lambda message: "Edited by" in message.text)
    assert "0 of 2 votes" in card.text


async def test_a_grant_does_not_cover_someone_else_who_has_spoken(site):
    desk = await site.desk(tools=["add_note"], group={"grants": "1h"})
    await site.start()
    first = await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "one"}))
    await desk.press(await desk.card("one"), "ravi", "Allow for 1h")
    await first.answered()
    await site.flush(first, "bo")
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "two"}))
    assert "asks to run" in (await desk.card("two")).text


async def test_the_operator_is_one_voter_and_the_card_and_the_chain_say_who_voted(site):
    desk = await site.desk(tools=["refund"], group={"quorum": 2})
    ravi, rosa = (person(desk.platform, name) for name in ("ravi", "rosa"))
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    (request,) = site.cli("approvals", "list")
    site.cli("approvals", "approve", request["id"], "--as", ravi)
    for again in (["--as", rosa], []):
        with pytest.raises(ActionError, match="operator has one vote"):
            site.cli("approvals", "approve", request["id"], *again)
    await (await desk.press(card, "ravi", "Approve")).expect_notice("already counted")
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    await card.until(lambda message: "Approved by the operator as" in message.text)
    votes = [(entry.actor, entry.details.get("as")) for entry in site.rows(AuditEntry, action="vote")]
    assert votes == [("web:user:operator", ravi), (rosa, None)]
    for entry in site.rows(AuditEntry, action=("approval.approved", "call.started")):
        assert entry.details["approvers"][0] == "web:user:operator"
