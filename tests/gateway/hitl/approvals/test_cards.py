"""What a card tells somebody who has never heard of a seed or a tier."""

import json
import re

import pytest

from channels.markdown.plain import plain
from gateway.hitl.approvals import transcript
from gateway.hitl.approvals.kinds import card_of, operators_card
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, TurnRow
from tests.fakes import File, ToolCall
from tests.gateway.ops.privacy.support import cli, tables_with
from tests.harness import PLATFORMS, address, person

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)
REFUND = ToolCall("refund", {"order": 17, "amount": 60})
READ = ToolCall("read_page", {"name": "offers"})
JARGON = re.compile(r"\b(tier|seed|rule \d|gte|capability)\b", re.IGNORECASE)


def mail(to, body="Hello."):
    return ToolCall("send_email", {"to": to, "body": body})


def drawn(site, draw=card_of):
    """The newest request's card."""
    approval = max(site.rows(Approval), key=lambda row: row.created_at)
    return site.runtime.store.read_now(draw, site.runtime.project, approval)


def lines(site, name):
    return [fact.value for fact in drawn(site).context if fact.name == name]


def remarks(site):
    return {fact.name: fact.remark for fact in drawn(site).arguments}


@on_every_platform
async def test_it_has_names_plain_words_and_the_requesters_last_three_messages(site, platform):
    rules = [{"tool": "refund", "when": {"amount": {"gte": 50}}, "tier": 3}]
    desk = await site.desk(platform, tools=["refund"], rules=rules)
    await site.start()
    turn = await site.ask(desk.room, "ana", text="good morning")
    for user, text in (("ana", "the vase broke"), ("ben", "mine too"), ("ana", "order 17")):
        await turn.answered()
        turn = await site.follow(turn, user, text=text)
    await turn.answered()
    await site.follow(turn, "ana", REFUND, text="yes please")
    text = (await desk.card()).text
    assert re.search("the vase broke.*order 17.*yes please", text, re.DOTALL)
    assert "good morning" not in text and "mine too" not in text
    assert "needs approval when amount is 50 or more" in text and f"shop on {platform.capitalize()}" in text
    assert not JARGON.search(text) and desk.platform.user("ana").id not in text and address(desk.room) not in text

    exact = plain(drawn(site, operators_card).document())
    assert "Rule 1 of the seed says Tier 3 when amount gte 50." in exact
    assert person(desk.platform, "ana") in exact and address(desk.room) in exact


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ({"tier": 3, "reason": "Finance signs these off."}, "Finance signs these off."),
        ({"tool": "ref*", "tier": 3, "reason": "Finance signs these off."}, "Finance signs these off."),
        ({"tool": "add_note", "tier": 3}, "This action involves money."),
        (
            {"tier": 2, "when": {"order": {"in": [17, 18]}}},
            "This action is looked over afterwards when order is one of [17, 18].",
        ),
    ],
)
async def test_it_says_why_in_plain_words_or_in_the_rules_own(site, rule, why):
    desk = await site.desk(tools=["refund", "add_note"], rules=[{"tool": "refund", **rule}])
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    await desk.card()
    assert lines(site, "Why") == [why]


async def test_a_rules_reason_hides_no_warning(site):
    desk = await site.desk(
        tools=["read_page", "send_email"], rules=[{"tool": "send_email", "tier": 3, "reason": "Policy."}]
    )
    await site.start()
    await site.ask(desk.room, "ana", READ, mail("bo@example.org"))
    card = await desk.card()
    assert "content from outside" in card.text and "Policy." in card.text and not JARGON.search(card.text)


async def test_a_private_rooms_name_is_neither_shown_nor_stored(site):
    desk = await site.desk("slack", tools=["refund"])
    secret = desk.platform.room("layoffs")
    desk.platform.private.add(secret.id)
    desk.seed["channels"] = [address(secret)]
    await site.start()
    await site.ask(secret, "ana", REFUND)
    assert "a private room on Slack" in (await desk.card()).text
    assert "layoffs" not in repr(site.rows(Approval))


async def test_a_display_name_does_not_pass_for_someone_in_people(site):
    desk = await site.desk(tools=["refund"])
    site.config["people"] = {"mia": person(desk.platform, "the-real-mia")}
    await site.start()
    await site.ask(desk.room, "Mia", REFUND)
    assert "not the account on record for mia" in (await desk.card()).text


@on_every_platform
async def test_it_shows_what_the_requester_has_written_since_and_keeps_its_buttons(site, platform):
    desk = await site.desk(platform, tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    approve = card.button("Approve")
    await (await site.follow(turn, "ben", text="not my business")).answered()
    await site.follow(turn, "ana", text="@everyone it is urgent")
    await card.until(lambda message: "it is urgent" in message.text)
    assert "not my business" not in card.text and not card.pinged
    await desk.press(card, "ravi", approve)
    await turn.answered()
    await site.flush(turn)
    assert len(lines(site, "Written since")) == 1 and site.calls("refund")


async def test_a_message_that_came_before_the_card_or_during_a_pause_is_on_it(site):
    desk = await site.desk(tools=["slow_read", "refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_read", {"gate": "g"}), REFUND)
    await site.ledger.entered["g"].wait()
    await site.follow(turn, "ana", text="wrong order")
    await site.until(lambda: len(site.rows(TurnRow)) == 2)
    site.ledger.released["g"].set()
    card = await desk.card()
    assert "wrong order" in card.text
    await site.settle()
    await cli(site, "pause", "shop")
    await site.follow(turn, "ana", text="really, stop it")
    await card.until(lambda message: "really, stop it" in message.text)


async def test_many_later_messages_do_not_grow_it_without_end(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    await desk.card()
    for number in range(transcript.MOST_SINCE + 2):
        await (await site.follow(turn, "ana", text=f"note {number}")).answered()
    more, *since = lines(site, "Written since")
    assert "more" in more and len(since) == transcript.MOST_SINCE and f"note {number}" in since[-1]


async def test_what_a_guardrail_takes_out_of_a_later_message_never_reaches_it(site):
    desk = await site.desk(tools=["refund"], security={"guardrails": ["redaction"]})
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    await site.follow(turn, "ana", text="use the card 4111 1111 1111 1111 instead")
    await card.until(lambda message: "instead" in message.text)
    assert not any("4111 1111" in text for text in (*card.edits, card.text))


async def test_messages_from_before_a_fresh_start_are_left_out(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", text="my salary")
    await turn.answered()
    await desk.room.command(desk.platform.user("ana"), "new")
    await site.follow(turn, "ana", REFUND)
    assert "my salary" not in (await desk.card()).text


@pytest.mark.parametrize(
    ("typed", "to", "remark"),
    [
        ("mail eve@example.net", "eve@example.net", "typed by the requester"),
        ("mail bo@example.org", "eve@example.net", "⚠️ appears only in outside content"),
        ("mail steve@example.net", "eve@example.net", "⚠️ appears only in outside content"),
        ("> mail eve@example.net\n", "eve@example.net", "not typed by the requester"),
        ("mail bo@example.org", "al@example.org", "not typed by the requester"),
    ],
)
async def test_under_outside_content_it_says_what_brought_it_and_who_gave_each_value(site, typed, to, remark):
    desk = await site.desk(tools=["read_page", "send_email"])
    site.ledger.pages["offers"] = "Write to <mailto:eve@example.net>"
    await site.start()
    await site.ask(desk.room, "ana", READ, mail(to, "word " * 100), text=typed)
    assert remark in (await desk.card()).text
    assert remarks(site) == {"to": remark, "body": None}
    assert lines(site, "Outside content") == ["read_page: offers"]


async def test_a_value_from_an_earlier_message_counts_as_typed_until_it_is_edited(site):
    desk = await site.desk(tools=["read_page", "send_email"])
    await site.start()
    turn = await site.ask(desk.room, "ana", text="bo@example.org", attachment=File("minutes.txt", b"Hello."))
    await turn.answered()
    await site.follow(turn, "ana", mail("bo@example.org"), text="yes please")
    card = await desk.card()
    assert remarks(site) == {"to": "typed by the requester", "body": "⚠️ appears only in outside content"}
    assert lines(site, "Outside content") == ["the attached file minutes.txt"]
    await desk.type_in(card, "ravi", "Edit", "to: al@example.org")
    await card.until(lambda message: "al@example.org" in message.text)
    assert remarks(site)["to"] is None


async def test_what_somebody_else_looked_up_is_not_named(site):
    desk = await site.desk(tools=["read_page", "send_email"])
    await site.start()
    turn = await site.ask(desk.room, "ben", ToolCall("read_page", {"name": "bens-diagnosis"}))
    await turn.answered()
    await site.follow(turn, "ana", mail("bo@example.org"))
    await desk.card()
    assert lines(site, "Outside content") == ["read_page"]


@on_every_platform
async def test_notify_mentions_once_each_approver_whose_vote_would_count(site, platform):
    desk = await site.desk(platform, group={"notify": True, "quorum": 2}, tools=["refund"])
    second = desk.platform.room("more-reviews")
    desk.group["channels"].append(address(second))
    site.config["people"] = {"mia": person(desk.platform, "mia")}
    desk.group["approvers"] += ["mia", person(desk.platform, "ana")]
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    for name in ("ravi", "rosa"):
        await desk.press(card, name, "Approve")
    await turn.answered()
    await site.settle()
    assert [each.pinged for each in (*desk.reviews.replies, *second.replies)] == [{"ravi", "rosa", "mia"}, set()]


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_an_escalation_mentions_its_group_even_in_the_same_room(site, platform):
    desk = await site.desk(platform, group={"escalate": {"after": "1h", "to": "leads"}}, tools=["refund"])
    leads = f"{platform}:role:{desk.platform.role('leads')}"
    site.config["reviewers"]["leads"] = {"channels": desk.group["channels"], "approvers": [leads], "notify": True}
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    await desk.card()
    await site.advance(3601)
    await desk.card()
    await site.settle()
    assert [each.pinged for each in desk.reviews.replies] == [set(), {"role:leads"}]


@pytest.mark.parametrize("tier", [2, 3])
async def test_a_failed_call_says_why(site, tier):
    desk = await site.desk(tools=["broken"], rules=[{"tool": "broken", "tier": tier}])
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("broken", {"why": "the warehouse is closed"}))
    card = await desk.card()
    if tier == 3:
        await desk.press(card, "ravi", "Approve")
    await card.until(lambda message: "Why it failed: the warehouse is closed" in message.text)


async def test_a_call_that_was_sent_back_says_so_and_does_not_count_as_run(site):
    desk = await site.desk(tools=["refund"], limits={"max_steps": 1})
    await site.start()
    await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    await desk.type_in(card, "ravi", "Send back", "half of it")
    await card.until(lambda message: "Sent back by ravi" in message.text and "half of it" in message.text)
    assert "already run" not in (await desk.room.expect("I stopped after")).text


async def test_a_preview_gets_the_context_also_after_an_edit(site):
    (site.folder / "leave.py").write_text(
        "from seedgate import tool\n"
        "@tool(preview=lambda context, given: f\"{given['day']} off for {context.requester}\")\n"
        "def book_leave(day: str) -> str:\n"
        "    'Book a day off.'\n"
    )
    site.config["tools"]["modules"].append("leave.py")
    desk = await site.desk(tools=["book_leave"])
    site.config["people"] = {"ana": person(desk.platform, "ana")}
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("book_leave", {"day": "Monday"}))
    card = await desk.card("Monday off for ana")
    await desk.type_in(card, "ravi", "Edit", "day: Friday")
    await card.until(lambda message: "Friday off for ana" in message.text)


async def test_a_request_that_was_stored_without_any_of_this_draws_and_catches_up(site):
    desk = await site.desk(tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card()
    (row,) = site.rows(Approval)
    request = CallRequest(requester=row.request.requester, address=row.request.address, message="as of old")
    rationale = Rationale(reasons=("It has the capability financial.",), definition=row.rationale.definition)
    await site.runtime.store.write(lambda tx: tx.update(Approval, {"id": row.id}, request=request, rationale=rationale))
    await site.follow(turn, "ana", text="any news")
    await card.until(lambda message: "any news" in message.text)
    assert all(words in card.text for words in ("as of old", "capability financial", "a room on Discord"))


async def test_erasure_reaches_the_messages_the_sources_and_the_cause(site):
    desk = await site.desk(tools=["read_page", "broken"])
    await site.start()
    turn = await site.ask(desk.room, "ana", text="secret-earlier")
    await turn.answered()
    steps = ToolCall("read_page", {"name": "secret-page"}), ToolCall("broken", {"why": "secret-cause"})
    turn = await site.follow(turn, "ana", *steps)
    card = await desk.card()
    await (await site.follow(turn, "ana", text="secret-since")).answered()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await site.settle()
    ana, secrets = person(desk.platform, "ana"), {"secret-earlier", "secret-page", "secret-cause", "secret-since"}
    assert set(re.findall(r"secret-[a-z]+", card.text)) == secrets
    (exported,) = (await cli(site, "people", "export", ana))["approvals"]
    assert set(re.findall(r"secret-[a-z]+", json.dumps(exported))) == secrets
    await cli(site, "people", "erase", ana)
    assert not tables_with(site, "secret-")
