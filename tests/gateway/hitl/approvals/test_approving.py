"""One decision, for one stored call."""

import pytest

from gateway.storage.db.tables import AuditEntry
from tests.fakes import ToolCall
from tests.harness import PLATFORMS, person

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)
REFUND = ToolCall("refund", {"order": 17, "amount": 20})
REFUNDED = [{"order": 17, "amount": 20}]


async def ends(card, *words):
    await card.until(lambda message: not message.buttons and all(word in message.text for word in words))


@on_every_platform
async def test_a_card_survives_a_restart_and_the_answer_goes_to_the_thread_that_asked(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    await site.start()
    thread = await desk.room.open_thread(desk.platform.user("ana"))
    turn = await site.ask(desk.room, "ana", REFUND, thread=thread)
    card = await desk.card()
    await site.settle()
    await site.restart()
    assert not site.calls("refund")

    await desk.press(card, "ravi", "Approve")
    assert (await turn.answered()).thread == thread
    await ends(card, "Approved by ravi", "Done")
    assert site.calls("refund") == REFUNDED
    assert site.ledger.contexts[0].approvers == (person(desk.platform, "ravi"),)


async def test_a_card_shows_the_preview_first_and_all_that_a_reviewer_needs(site):
    desk = await site.desk("telegram", tools=["refund"])
    desk.seed["name"] = "Sam"
    site.config["people"] = {"ana": person(desk.platform, "ana")}
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND, text="the vase broke")
    card = await desk.card()
    shown = [
        "Sam asks to run refund",
        "$20 back on #17",
        "order: 17",
        "amount: 20.0",
        "Asked by: ana",
        "shop on Telegram",
        "the vase broke",
    ]
    shown += ["involves money", "0 of 1 votes", "Expires"]
    places = [card.text.index(words) for words in shown]
    assert places == sorted(places)
    assert [button.label for button in card.buttons] == ["Approve", "Deny", "Send back", "Edit"]
    assert any(entity.get("url", "").endswith(f"/{turn.message.id}") for entity in card.raw["entities"])
    await desk.room.expect("needs approval")
    assert len(turn.requests) == 1


@on_every_platform
async def test_a_click_by_someone_else_is_answered_privately_and_recorded(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    await (await desk.press(card, "mia", "Approve")).expect_notice("not among the approvers")
    await site.settle()
    assert not site.calls("refund")
    assert [entry.actor for entry in site.rows(AuditEntry, action="vote.refused")] == [person(desk.platform, "mia")]

    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert site.calls("refund") == REFUNDED


@pytest.mark.parametrize("second", ["Approve", "Deny"])
async def test_of_two_clicks_at_once_one_wins_and_the_other_hears_so(site, second):
    desk = await site.desk(tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    buttons = {"ravi": card.button("Approve"), "rosa": card.button(second)}
    clicks = [await card.click(desk.platform.user(name), button, wait=False) for name, button in buttons.items()]
    await turn.answered()
    (late,) = await site.until(lambda: [click for click in clicks if click.notices])
    assert "already decided" in late.notices[0]
    denied = second == "Deny" and late is clicks[0]
    assert site.calls("refund") == ([] if denied else REFUNDED)


@pytest.mark.parametrize("swept", [True, False], ids=["after the sweep", "before the sweep"])
async def test_a_late_click_finds_the_request_expired(site, swept):
    desk = await site.desk(tools=["refund"], group={"timeout": "15m"})
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    approve = card.button("Approve")
    await site.settle()
    if swept:
        await site.advance(16 * 60)
    else:
        site.clock._now += 16 * 60
        await site.runtime.lease.renew()
    await (await desk.press(card, "ravi", approve)).expect_notice("expired")
    await turn.answered()
    await ends(card, "Expired")
    assert "expired" in turn.results[0]
    assert site.rows(AuditEntry, action="approval.expired")
    assert not site.calls("refund")


async def test_the_stored_call_runs_and_other_arguments_need_a_new_card(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    amounts = iter([40, 400])
    pay = lambda request: ToolCall("refund", {"order": 1, "amount": next(amounts)})  # noqa: E731
    turn = await site.ask(desk.room, "ana", pay, pay)
    await desk.press(await desk.card("40.0"), "ravi", "Approve")
    await desk.press(await desk.card("400.0"), "ravi", "Deny")
    await turn.answered()
    assert site.calls("refund") == [{"order": 1, "amount": 40}]
    assert "denied" in turn.results[1]


@on_every_platform
async def test_long_arguments_are_shown_in_full_before_the_buttons(site, platform):
    desk = await site.desk(platform, tools=["add_note"])
    await site.start()
    site.model.chunk_size = 1000
    words = [f"w{number:04}" for number in range(1000)] + ["drop table orders"]
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": " ".join(words)}))
    card = await desk.card()
    shown = " ".join(message.text for message in desk.reviews.replies)
    assert [word for word in words if word not in shown] == []
    assert [message for message in desk.reviews.replies if message.buttons] == [card] == desk.reviews.replies[-1:]


@on_every_platform
async def test_a_click_is_acknowledged_before_the_call_that_it_approves_has_ended(site, platform):
    desk = await site.desk(platform, tools=["slow_write"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "a"}))
    click = await desk.press(await desk.card(), "ravi", "Approve")
    await site.ledger.entered["a"].wait()
    assert click.acked_in is not None
    site.ledger.released["a"].set()
    await turn.answered()


async def test_a_click_settles_only_its_own_card(site):
    desk = await site.desk("telegram", tools=["delete"])
    await site.start()
    first = await site.ask(desk.room, "ana", ToolCall("delete", {"name": "alpha"}))
    second = await site.follow(first, "ana", ToolCall("delete", {"name": "beta"}))
    alpha, beta = await desk.card("alpha"), await desk.card("beta")
    approve = alpha.button("Approve")
    for value in ("approve:nosuchid:1", "nonsense", approve.value.replace("approve", "grant")):
        await (await desk.press(alpha, "ravi", type(approve)("Approve", value))).expect_notice()
    await desk.press(beta, "ravi", "Approve")
    await second.answered()
    await site.settle()
    assert site.calls("delete") == [{"name": "beta"}]
    assert alpha.buttons
    assert "destroy" in alpha.text


async def test_invisible_characters_and_markup_in_an_argument_are_shown_for_what_they_are(site):
    desk = await site.desk(tools=["add_note"])
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "**pay** \u202eevil\u200b @everyone"}))
    card = await desk.card()
    assert "**pay** ⟨U+202E⟩evil⟨U+200B⟩ @everyone" in card.text
    assert not card.pinged


async def test_a_call_that_fails_says_so_on_its_card(site):
    desk = await site.desk(tools=["broken"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("broken", {"why": "the till is shut"}))
    card = await desk.card()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await ends(card, "Approved", "Failed")
    assert "the till is shut" in turn.results[0]


async def test_the_calls_after_a_waiting_one_wait_too(site):
    desk = await site.desk(tools=["refund", "lookup_order"])
    await site.start()
    turn = await site.ask(desk.room, "ana", [REFUND, ToolCall("lookup_order", {"order": 17})])
    card = await desk.card()
    await site.settle()
    assert not site.ledger.calls
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert [name for name, _ in site.ledger.calls] == ["refund", "lookup_order"]


async def test_the_conversation_goes_on_meanwhile_and_the_turn_resumes_at_its_end(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    meanwhile = await site.flush(turn, "ben")
    assert "waits for approval" in meanwhile.requests[0].transcript

    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    transcript = turn.requests[-1].transcript
    assert transcript.index(meanwhile.done) < transcript.index(turn.tag)
    assert "waits for approval" not in transcript


async def test_an_identical_call_joins_the_card_and_shares_its_one_run(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    first = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    second = await site.follow(first, "ben", REFUND)
    await site.flush(first)
    await desk.press(card, "ravi", "Approve")
    await first.answered()
    await second.answered()
    assert desk.reviews.replies == [card]
    assert site.calls("refund") == REFUNDED
    assert first.results == second.results == ["refunded order 17"]


async def test_a_reviewer_channel_that_cannot_be_reached_is_reported_and_the_others_get_the_card(site):
    desk = await site.desk(tools=["refund"])
    desk.group["channels"].insert(0, "discord:404")
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    await desk.reviews.expect("card for discord:404 could not be delivered")
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await site.settle()
    assert len(desk.reviews.replies) == 2
    desk.platform.violations.clear()
