"""Which seed answers, to whom, and when."""

import pytest

from channels.failures import Unavailable
from gateway.core.errors import ActionError
from gateway.pipeline.inbound import pairing
from gateway.pipeline.inbound.messages import CARDS_AN_HOUR, MOST_BOT_EXCHANGES
from gateway.storage.db.tables import Approval
from tests.fakes import ToolCall
from tests.harness import PLATFORMS, address, person

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)
with_threads = pytest.mark.parametrize("platform", ["slack", "discord"])


@on_every_platform
async def test_the_most_specific_address_wins_and_an_unbound_place_gets_no_answer(site, platform):
    fake = await site.connect(platform)
    room, ana, vera = fake.room("bound"), fake.user("ana"), fake.user("vera")
    thread, other = await room.open_thread(ana), await room.open_thread(ana)
    site.config["people"] = {"ana": person(fake, "ana")}
    bound = {
        "dms": f"{platform}:dm",
        "room": address(room),
        "thread": address(room, thread),
        "vip": address(fake.dm(vera)),
    }
    for id, place in bound.items():
        site.seed(id, channels=place)
    await site.start()

    unbound = await site.ask(fake.room("unbound"), ana)
    asked = {"dms": (fake.dm(ana), None), "room": (room, other), "thread": (room, thread), "vip": (fake.dm(vera), None)}
    for id, (chat, where) in asked.items():
        turn = await site.ask(chat, chat.peer or ana, thread=where)
        assert (await turn.answered()).thread == where
        assert f"the seed {id}." in turn.requests[0].system
    assert not unbound.requests


async def test_the_log_says_once_for_each_place_why_nobody_answered(site, caplog):
    desk = await site.desk("slack")
    await site.start()
    fake = desk.platform
    with caplog.at_level("INFO", "gateway"):
        await site.ask(fake.room("chatter"), "ana", mention=False)
        for chat in (fake.room("unbound"), fake.room("unbound"), desk.room):
            turn = await site.ask(chat, "ana")
        await turn.answered()
    (line,) = [line for line in caplog.messages if "no seed has" in line]
    assert address(fake.room("unbound")) in line


async def test_two_accounts_on_one_platform_are_kept_apart(site):
    first = await site.connect("telegram")
    async with type(first)() as second:
        site.config["accounts"]["second"] = {"platform": "telegram", **second.settings}
        site.seed("one", channels=address(first.room("same id")))
        site.seed("two", channels=f"second:{second.room('same id').id}")
        await site.start()
        for fake, id in ((first, "one"), (second, "two")):
            turn = await site.ask(fake.room("same id"), "ana")
            await turn.answered()
            assert f"the seed {id}." in turn.requests[0].system
            assert len(turn.requests[0].messages) == 2
        await site.stop()


async def test_one_slack_mention_in_several_events_is_acknowledged_early_and_is_one_turn(site):
    desk = await site.desk("slack")
    await site.start()
    turn = await site.ask(desk.room, "ana")
    desk.platform.redeliver(turn.message)
    await turn.answered()
    desk.platform.redeliver(turn.message)
    await site.flush(turn)
    assert len(turn.requests) == len(turn.answers) == 1


async def test_what_only_resembles_a_mention_wakes_nobody(site):
    desk = await site.desk("telegram")
    await site.start()
    name = desk.platform.bot.name
    false = [await site.ask(desk.room, "ana", text=t, mention=False) for t in (f"ops@{name}.example", f"@{name}2 hi")]
    await (await site.ask(desk.room, "ana", text=f"@{name.title()}, hi", mention=False)).answered()
    assert not any(turn.requests for turn in false)


@with_threads
@pytest.mark.parametrize(
    ("respond", "answered"), [("mention", ""), ("follow", "after"), ("always", "before after aside")]
)
async def test_when_it_answers_in_a_thread(site, platform, respond, answered):
    desk = await site.desk(platform)
    desk.seed["channels"] = {"address": address(desk.room), "respond": respond}
    thread = await desk.room.open_thread(desk.platform.user("ana"))
    await site.start()
    turns = {"before": await site.ask(desk.room, "ana", mention=False, thread=thread)}
    await site.flush(turns["before"])
    turns["after"] = await site.ask(desk.room, "ben", mention=False, thread=thread)
    to_ben = desk.platform.mention(desk.platform.user("ben"))
    turns["aside"] = await site.ask(desk.room, "ana", text=to_ben, mention=False, thread=thread)
    await site.flush(turns["aside"])
    assert [name for name, turn in turns.items() if turn.requests] == answered.split()


@with_threads
@pytest.mark.parametrize(("bots", "exchanges"), [(False, 0), (True, MOST_BOT_EXCHANGES)])
async def test_bots_are_ignored_or_answered_only_so_often_between_people(site, platform, bots, exchanges):
    desk = await site.desk(platform)
    desk.seed["channels"] = {"address": address(desk.room), "bots": bots}
    thread, south = await desk.room.open_thread(desk.platform.user("ana")), desk.platform.user("south", bot=True)
    await site.start()
    for _ in range(2):
        turns = [await site.ask(desk.room, south, thread=thread) for _ in range(MOST_BOT_EXCHANGES + 2)]
        await site.flush(turns[0], "ana")
        assert sum(bool(turn.requests) for turn in turns) == exchanges


async def test_an_allow_list_admits_names_ids_and_roles_and_nobody_else(site):
    desk = await site.desk()
    fake = desk.platform
    fake.user("cleo", roles=["staff"])
    site.config["people"] = {"ana": person(fake, "ana")}
    allow = ["ana", person(fake, "ben"), f"discord:role:{fake.role('staff')}"]
    desk.seed["channels"] = {"address": address(desk.room), "allow": allow}
    await site.start()
    outsiders = [await site.ask(desk.room, name) for name in ("mia", "ravi")]
    for name in ("ana", "ben", "cleo"):
        await (await site.ask(desk.room, name)).answered()
    assert not any(turn.requests for turn in outsiders)


@pytest.mark.parametrize(("platform", "admitted"), [("slack", True), ("discord", False), ("telegram", False)])
async def test_a_wildcard_admits_a_workspaces_members_but_no_stranger(site, platform, admitted):
    desk = await site.desk(platform, channels=f"{platform}:*")
    await site.start()
    turn = await site.ask(desk.room, "passerby")
    await site.flush(turn, "ravi")
    assert bool(turn.requests) == admitted


async def test_a_stranger_gets_one_answer_and_one_card_and_access_can_be_revoked(site):
    desk = await site.desk("telegram", channels="telegram:dm")
    dm = desk.platform.dm(desk.platform.user("stranger"))
    await site.start()
    for _ in range(3):
        last = await site.ask(dm, "stranger")
    await last.message.until(lambda message: message.acked_in is not None)
    await site.settle()
    assert len(dm.replies) == len(desk.reviews.replies) == 1
    assert not site.model.requests

    await desk.press(await desk.card("stranger"), "ravi", "Approve")
    await dm.expect("let in")
    await (await site.ask(dm, "stranger")).answered()
    (listed,) = site.cli("access", "list")
    site.cli("access", "revoke", listed["person"])
    turn = await site.ask(dm, "stranger")
    await turn.message.until(lambda message: message.acked_in is not None)
    await site.settle()
    assert not turn.requests
    with pytest.raises(ActionError, match="not in"):
        site.cli("access", "revoke", listed["person"])


async def test_access_cards_are_capped_by_the_hour(site):
    desk = await site.desk("telegram", channels="telegram:dm")
    chats = [desk.platform.dm(desk.platform.user(f"stranger{number}")) for number in range(CARDS_AN_HOUR + 1)]
    await site.start()
    for chat in chats:
        await site.ask(chat, chat.peer)
        await chat.expect("admitted")
    assert len(site.rows(Approval)) == CARDS_AN_HOUR
    await site.advance(3601)
    await site.ask(chats[-1], chats[-1].peer)
    await desk.card(chats[-1].peer.name)


async def test_whoever_pairs_first_is_the_owner_and_gets_what_was_waiting(site):
    fake = await site.connect("telegram")
    site.seed("shop", tools=["refund"], channels=[address(fake.room("shop")), "telegram:dm"])
    await site.start()
    code = await site.runtime.store.write(pairing.issue_code, site.runtime.project)
    turn = await site.ask(fake.room("shop"), "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    await fake.room("shop").expect("approval from the owner")

    for name, typed, answer in (
        ("guess", "AAAAA", "not valid"),
        ("own", code.lower(), "owner"),
        ("late", code, "not valid"),
    ):
        dm = fake.dm(fake.user(name))
        await dm.command(dm.peer, "pair", typed)
        await dm.expect(lambda message, answer=answer: answer in message.text and not message.buttons)
    owner = fake.dm(fake.user("own"))
    await (await owner.expect(lambda message: message.buttons)).click(owner.peer, "Approve")
    await turn.answered()
    await (await site.ask(owner, owner.peer)).answered()
    assert await site.runtime.store.write(pairing.issue_code, site.runtime.project) is None
    assert site.cli("access", "revoke", person(fake, "own"))["owner"]


def failing_roles(site, monkeypatch, times):
    adapter, failures = site.runtime.adapters["slack"], iter(range(times))
    look_up = adapter.roles

    async def roles(user, among):
        if next(failures, None) is not None:
            raise Unavailable("no answer")
        return await look_up(user, among)

    monkeypatch.setattr(adapter, "roles", roles)


async def test_a_message_is_read_again_when_its_author_s_roles_could_not_be_looked_up(site, monkeypatch):
    desk = await site.desk("slack")
    desk.platform.user("cleo", roles=["staff"])
    desk.seed["channels"] = {"address": address(desk.room), "allow": f"slack:role:{desk.platform.role('staff')}"}
    await site.start()
    await site.settle()
    failing_roles(site, monkeypatch, 1)
    await (await site.ask(desk.room, "cleo")).answered()


async def test_a_rule_that_denies_a_role_holds_when_roles_cannot_be_looked_up(site, monkeypatch):
    desk = await site.desk("slack", tools=["refund"])
    desk.platform.user("ian", roles=["interns"])
    interns = f"slack:role:{desk.platform.role('interns')}"
    desk.seed["rules"] = [{"tool": "refund", "requesters": interns, "tier": "deny"}, {"tool": "refund", "tier": 1}]
    await site.start()
    failing_roles(site, monkeypatch, 100)
    await (await site.ask(desk.room, "ian", ToolCall("refund", {"order": 1, "amount": 5}))).answered()
    assert not site.calls("refund")


@pytest.mark.parametrize("guest", [False, True])
async def test_a_failed_profile_look_up_neither_admits_a_guest_nor_turns_a_member_away(site, guest):
    desk = await site.desk("slack", channels="slack:dm")
    gus = desk.platform.user("gus")
    desk.platform.guests = {gus} if guest else set()
    await site.start()
    await site.settle()
    site.runtime.adapters["slack"].timeouts.slack_profile_retry = 0
    desk.platform.fail(only="users.info")
    turn = await site.ask(chat := desk.platform.dm(gus), "gus")
    await (chat.expect("I can only talk to people") if guest else turn.answered())
    assert bool(turn.requests) is not guest
