"""Who decides, and the buttons besides Approve and Deny."""

import pytest

from gateway.core.errors import ActionError
from gateway.storage.db.tables import Approval, Status
from tests.fakes import ToolCall
from tests.harness import PLATFORMS, address, person

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)
REFUND = ToolCall("refund", {"order": 17, "amount": 20})


def note(text):
    return ToolCall("add_note", {"text": text})


async def requested(site, desk, call=REFUND, user="ana"):
    await site.start()
    turn = await site.ask(desk.room, user, call)
    return turn, await desk.card()


async def test_a_quorum_counts_people_across_platforms_and_every_copy_changes_together(site):
    desk = await site.desk("slack", tools=["refund"], group={"quorum": 2, "approvers": ["ravi", "rosa"]})
    platforms = [await site.connect(name) for name in PLATFORMS]
    site.config["people"] = {name: [person(each, name) for each in platforms] for name in ("ravi", "rosa")}
    desk.group["channels"] = [address(each.room("shop-reviews")) for each in platforms]
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    copies = [await each.room("shop-reviews").expect(lambda message: message.buttons) for each in platforms]

    await desk.press(copies[0], "ravi", "Approve")
    for copy in copies:
        await copy.until(lambda message: "1 of 2 votes (ravi)" in message.text)
    await (await desk.press(copies[1], "ravi", "Approve")).expect_notice("already counted")
    assert not site.calls("refund")
    await desk.press(copies[2], "rosa", "Approve")
    await turn.answered()
    for copy in copies:
        await copy.until(lambda message: "Approved by ravi, rosa · Done" in message.text and not message.buttons)
    assert site.ledger.contexts[0].approvers == ("ravi", "rosa")


@pytest.mark.parametrize(
    ("group", "counts"),
    [
        ({}, True),
        ({"self_approval": False}, False),
        ({"quorum": 2}, False),
        ({"quorum": 2, "self_approval": True}, True),
    ],
    ids=str,
)
async def test_whether_the_requesters_own_vote_counts(site, group, counts):
    desk = await site.desk(tools=["refund"], group=group)
    _, card = await requested(site, desk, user="ravi")
    click = await desk.press(card, "ravi", "Approve")
    assert bool(site.rows(Approval)[0].votes) == counts
    assert counts or await click.expect_notice("someone else has to approve")


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_the_members_of_a_role_decide(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    desk.platform.user("cfo", roles=["finance"]), desk.platform.user("intern", roles=["interns"])
    desk.group["approvers"] = f"{platform}:role:{desk.platform.role('finance')}"
    turn, card = await requested(site, desk)
    await (await desk.press(card, "intern", "Approve")).expect_notice("not among the approvers")
    await desk.press(card, "cfo", "Approve")
    await turn.answered()
    assert site.calls("refund")


async def test_a_vote_is_void_once_its_voter_has_lost_the_role(site, monkeypatch):
    desk = await site.desk(tools=["refund"], group={"quorum": 2})
    cfo, _ = (desk.platform.user(name, roles=["finance"]) for name in ("cfo", "cpo"))
    desk.group["approvers"] = f"discord:role:{desk.platform.role('finance')}"
    _, card = await requested(site, desk)
    await desk.press(card, "cfo", "Approve")

    async def roles(user, among):
        return frozenset() if user == cfo.id else frozenset(among)

    monkeypatch.setattr(site.runtime.adapters["discord"], "roles", roles)
    await desk.press(card, "cpo", "Approve")
    await card.until(lambda message: "needs approval again" in message.text and "1 of 2 votes (cpo" in message.text)
    assert not site.calls("refund")


async def test_an_unanswered_card_escalates_and_the_other_groups_votes_count(site):
    desk = await site.desk(tools=["refund"], group={"escalate": {"after": "30m", "to": "managers"}})
    upstairs = desk.platform.room("managers")
    site.config["reviewers"]["managers"] = {"channels": address(upstairs), "approvers": person(desk.platform, "mo")}
    turn, first = await requested(site, desk)
    await (await desk.press(first, "mo", "Approve")).expect_notice("not among")
    await site.advance(29 * 60)
    await site.settle()
    assert not upstairs.replies

    await site.advance(60)
    await desk.press(await upstairs.expect("Waiting for shop or managers"), "mo", "Approve")
    await turn.answered()
    await first.until(lambda message: "Done" in message.text)


@on_every_platform
async def test_send_back_denies_and_the_model_sees_the_note(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    turn, card = await requested(site, desk)
    await desk.type_in(card, "ravi", "Send back", "ask for a photo")
    await turn.answered()
    await card.until(lambda message: "Sent back by ravi" in message.text and "ask for a photo" in message.text)
    assert "ask for a photo" in turn.results[0]
    assert not site.calls("refund")


@on_every_platform
async def test_an_edit_voids_the_old_buttons_and_what_runs_is_the_new_call(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    turn, card = await requested(site, desk)
    stale = card.button("Approve")
    await desk.type_in(card, "ravi", "Edit", "Amount: 12.5")
    await card.until(lambda message: "$12.5 back on #17" in message.text and "Edited by: ravi" in message.text)
    await (await desk.press(card, "rosa", stale)).expect_notice("has been edited")
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    assert site.calls("refund") == [{"order": 17, "amount": 12.5}]
    assert '"amount": 12.5' in turn.results[0]


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("amount: plenty", "should be a number"),
        ("amuont: 5", "no argument amuont"),
        ("amount: 5000", "1000 or more"),
    ],
)
async def test_an_edit_that_is_invalid_or_denied_is_refused_with_the_reason(site, typed, why):
    rules = [{"tool": "refund", "when": {"amount": {"gte": 1000}}, "tier": "deny"}]
    desk = await site.desk(tools=["refund"], rules=rules)
    turn, card = await requested(site, desk)
    await (await desk.type_in(card, "ravi", "Edit", typed)).expect_notice(why)
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert site.calls("refund") == [{"order": 17, "amount": 20}]


async def test_an_edit_can_raise_the_quorum_and_its_editor_is_then_a_requester(site):
    desk = await site.desk(
        tools=["refund"], rules=[{"tool": "refund", "when": {"amount": {"gte": 50}}, "tier": 3, "quorum": 2}]
    )
    _, card = await requested(site, desk)
    await desk.type_in(card, "ravi", "Edit", '{"amount": 60}')
    await card.until(lambda message: "0 of 2 votes" in message.text)
    await (await desk.press(card, "ravi", "Approve")).expect_notice("someone else")


async def test_a_grant_lowers_that_tool_for_that_person_there_until_it_runs_out(site):
    desk = await site.desk(tools=["add_note", "delete"], group={"grants": "1h"})
    first, card = await requested(site, desk, note("one"))
    await desk.press(card, "ravi", "Allow for 1h")
    await first.answered()

    await (await site.follow(first, "ana", note("two"))).answered()
    assert [button.label for button in (await desk.card("two")).buttons] == ["Looks fine", "Flag"]
    await site.follow(first, "ana", ToolCall("delete", {"name": "other tool"}))
    assert (await desk.card("other tool")).button("Approve")
    await site.advance(3601)
    await site.follow(first, "ana", note("three"))
    assert (await desk.card("three")).button("Approve")
    assert site.calls("add_note") == [{"text": "one"}, {"text": "two"}]


async def test_a_grant_ends_when_its_giver_is_no_longer_an_approver(site):
    desk = await site.desk(tools=["add_note"], group={"grants": "1h"})
    first, card = await requested(site, desk, note("one"))
    await desk.press(card, "ravi", "Allow for")
    await first.answered()
    del desk.group["approvers"][0]
    await site.reload()
    await site.follow(first, "ana", note("two"))
    assert (await desk.card("two")).button("Approve")


async def test_a_flag_makes_a_tier_2_tool_wait_until_it_is_cleared(site):
    desk = await site.desk(tools=["add_note"], rules=[{"tool": "add_note", "tier": 2}])
    turn, card = await requested(site, desk, note("one"))
    await turn.answered()
    await desk.press(card, "ravi", "Flag")
    await site.follow(turn, "ben", note("two"))
    assert "flagged an earlier action" in (await desk.card("two")).text
    assert [(flag["seed"], flag["tool"]) for flag in site.cli("flags", "list")] == [("shop", "add_note")]
    assert site.cli("explain", "shop", "add_note", '{"text": ""}')["tier"] == 3

    site.cli("flags", "clear", "shop", "add_note")
    await (await site.follow(turn, "ben", note("three"))).answered()
    assert site.calls("add_note") == [{"text": "one"}, {"text": "three"}]
    with pytest.raises(ActionError, match="not flagged"):
        site.cli("flags", "clear", "shop", "add_note")


async def test_a_limit_counts_one_person_across_platforms_and_restarts_for_its_period(site):
    desk = await site.desk(tools=["add_note"], rules=[{"tool": "add_note", "tier": 1, "limit": "1/1h"}])
    elsewhere = (await site.connect("telegram")).room("elsewhere")
    desk.seed["channels"].append(address(elsewhere))
    site.config["people"] = {"ana": [person(platform, "ana") for platform in site.platforms.values()]}
    await site.start()
    await (await site.ask(desk.room, "ana", note("one"))).answered()
    await site.restart()
    await site.ask(elsewhere, "ana", note("two"))
    assert "limit of 1 in 1h" in (await desk.card("two")).text
    await (await site.ask(desk.room, "ben", note("three"))).answered()
    await site.advance(3601)
    await (await site.ask(desk.room, "ana", note("four"))).answered()
    assert [call["text"] for call in site.calls("add_note")] == ["one", "three", "four"]


async def test_a_tenants_calls_follow_its_rules_and_go_to_its_reviewers(site):
    desk = await site.desk(tools=["add_note"], rules=[{"tool": "add_note", "tier": 1}])
    theirs = desk.platform.room("acme-reviews")
    site.config["reviewers"]["acme"] = {"channels": address(theirs), "approvers": person(desk.platform, "al")}
    rules = [{"tool": "add_note", "tier": 3}]
    site.config["tenants"] = {"acme": {"channels": address(desk.room), "rules": rules, "reviewers": "acme"}}
    await site.start()
    thread = await desk.room.open_thread(desk.platform.user("ana"))
    turn = await site.ask(desk.room, "ana", note("one"), thread=thread)
    await desk.press(await theirs.expect("Waiting for acme"), "al", "Approve")
    await turn.answered()
    assert not desk.reviews.replies


async def test_the_operator_lists_shows_and_decides_beside_the_gateway(site):
    desk = await site.desk(tools=["refund"], group={"quorum": 2})
    turn, card = await requested(site, desk)
    (listed,) = site.cli("approvals", "list")
    assert listed.items() >= {"status": "pending", "seed": "shop", "arguments": {"order": 17, "amount": 20}}.items()
    assert site.cli("approvals", "show", listed["id"].upper()) == listed
    with pytest.raises(ActionError, match="not among the approvers"):
        site.cli("approvals", "approve", listed["id"], "--as", person(desk.platform, "mia"))
    with pytest.raises(ActionError, match="has been edited"):
        site.cli("approvals", "approve", listed["id"], "--revision", "2")

    assert site.cli("approvals", "approve", listed["id"])["status"] == "pending"
    await desk.press(card, "rosa", "Approve")
    await site.settle()
    assert turn.answers
    assert "Approved by operator, " in card.text
    assert site.cli("approvals", "list") == []
    with pytest.raises(ActionError, match="already decided"):
        site.cli("approvals", "deny", listed["id"])
    assert site.rows(Approval)[0].status == Status.APPROVED
