import pytest

from gateway.storage.db.tables import AuditEntry
from tests.fakes import ToolCall
from tests.harness import Hold, address, person

REFUND = ToolCall("refund", {"order": 17, "amount": 20})


async def test_a_half_written_file_is_reported_once_and_a_valid_one_then_applies(site):
    desk = await site.desk()
    await site.start()
    (site.folder / "seeds" / "shop.yaml").write_text('instructions: New.\nchannels: ["discord:')
    for _ in range(2):
        await site.service.reloader.check()
    await desk.reviews.expect("shop.yaml:2")
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    assert "the seed shop" in turn.requests[0].system

    desk.seed["channels"].append(address(desk.platform.room("added")))
    site.write()
    await site.service.reloader.check()
    await (await site.ask(desk.platform.room("added"), "ana")).answered()
    assert len(desk.reviews.replies) == 1
    assert len(site.rows(AuditEntry, action="config.changed")) == 2


async def test_a_new_seed_file_is_noticed(site):
    desk = await site.desk()
    await site.start()
    room = desk.platform.room("other")
    (site.folder / "seeds" / "other.yml").write_text(f"instructions: Hi.\nchannels: {address(room)}\n")
    await site.service.reloader.check()
    await (await site.ask(room, "ana")).answered()


async def test_an_edit_that_needs_a_restart_says_so_and_the_rest_applies(site):
    desk = await site.desk()
    await site.start()
    site.config["data_dir"], desk.seed["instructions"] = "elsewhere", "You were edited."
    (site.folder / ".env").write_text("NEW=1\n")
    await site.reload()
    await desk.reviews.expect("Restart the gateway to apply the change to `data_dir`, .env")
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    assert "You were edited." in turn.requests[0].system


async def approved_but_not_run(site, desk):
    """The approved turn is queued behind a busy one, until the hold is released."""
    await site.start()
    turn, hold = await site.ask(desk.room, "ana", REFUND), Hold()
    card = await desk.card()
    await site.follow(turn, "ben", hold)
    await hold.reached()
    await desk.press(card, "ravi", "Approve")
    return turn, card, hold


@pytest.mark.parametrize("change", ["approver removed", "quorum raised", "other group"])
async def test_an_approval_that_no_longer_holds_is_asked_for_again(site, change):
    desk = await site.desk(tools=["refund"])
    site.config["reviewers"]["legal"] = {"channels": address(desk.reviews), "approvers": person(desk.platform, "rosa")}
    turn, card, hold = await approved_but_not_run(site, desk)
    if change == "approver removed":
        del desk.group["approvers"][0]
    else:
        desk.seed["rules"] = [
            {"tool": "refund", "tier": 3, **({"quorum": 2} if "quorum" in change else {"reviewers": "legal"})}
        ]
    await site.reload()
    hold.release()
    await card.until(lambda message: "needs approval again" in message.text and message.buttons)
    assert not site.calls("refund")
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    assert len(site.calls("refund")) == 1


@pytest.mark.parametrize("change", [{"rules": [{"tool": "refund", "tier": "deny"}]}, {"tools": []}], ids=str)
async def test_an_approved_call_that_is_no_longer_allowed_is_cancelled(site, change):
    desk = await site.desk(tools=["refund"])
    turn, card, hold = await approved_but_not_run(site, desk)
    desk.seed.update(change)
    await site.reload()
    hold.release()
    await turn.answered()
    await card.until(lambda message: "Cancelled" in message.text)
    assert not site.calls("refund")


async def test_an_approved_call_whose_tool_has_changed_is_cancelled(site):
    module = site.folder / "first.py"
    module.write_text('from seedgate import tool\n@tool\ndef ship(order: int):\n    "Ship one."\n')
    site.config["tools"]["modules"] = "first.py"
    desk = await site.desk(tools=["ship"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("ship", {"order": 1}))
    card = await desk.card()
    (site.folder / "second.py").write_text(module.read_text().replace("Ship one", "Ship all"))
    site.config["tools"]["modules"] = "second.py"
    await site.reload()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert "tool has changed" in turn.results[0]


async def test_the_turn_of_a_removed_seed_ends_and_its_call_does_not_run(site):
    desk = await site.desk(tools=["refund"])
    site.seed("other")
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    del site.seeds["shop"]
    (site.folder / "seeds" / "shop.yaml").unlink()
    await site.reload()
    await desk.press(card, "ravi", "Approve")
    await desk.room.expect("I can no longer answer here")
    await card.until(lambda message: "Cancelled" in message.text)
    assert not site.calls("refund")
