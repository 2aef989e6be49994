import json

import pytest

from tests.fakes.model import ToolCall
from tests.harness import address, person

VIEW_CHANNEL = str(1 << 10)
with_history = pytest.mark.parametrize("platform", ["slack", "discord"])


async def start(site, platform, **seed):
    """A desk that reads #incidents and the private #board, of which vera is a member, and posts to #news."""
    desk = await site.desk(platform, tools=["read_channel", "post_message"], **seed)
    fake = desk.platform
    board, vera = fake.room("board"), fake.user("vera")
    if platform == "slack":
        fake.private.add(board.id)
        fake.members[board.id] = [vera.id]
    elif platform == "discord":
        hidden = {"id": fake.guild_id, "type": 0, "allow": "0", "deny": VIEW_CHANNEL}
        fake.overwrites[board.id] = [hidden, {"id": vera.id, "type": 1, "allow": VIEW_CHANNEL, "deny": "0"}]
    desk.seed |= {
        "read_from": [address(fake.room("incidents")), address(board)],
        "post_to": [address(fake.room("news"))],
    }
    desk.seed["channels"] += [
        address(board),
        {"address": address(fake.room("lobby")), "allow": "everyone"},
        {"address": f"{platform}:dm", "allow": [person(fake, "vera"), person(fake, "otto")]},
    ]
    await site.start()
    return desk


async def read(site, chat, user, **arguments):
    turn = await site.ask(chat, user, ToolCall("read_channel", arguments))
    await turn.answered()
    return turn


@with_history
async def test_it_reads_a_room_by_name_with_its_threads(site, platform):
    desk = await start(site, platform)
    incidents, ben = desk.platform.room("incidents"), desk.platform.user("ben")
    first = await incidents.say(ben, "the disk is full")
    await incidents.say(ben, "cleared it", thread=first)
    turn = await read(site, desk.room, "ana", channel="#Incidents", since="2h")
    top, reply = (json.loads(line) for line in turn.results[0].splitlines() if line.startswith("{"))
    assert (top["author"], top["text"], reply["text"]) == ("ben", "the disk is full", "cleared it")
    assert reply["thread"] == first.id and reply["link"] and reply["time"]
    told = json.dumps(turn.requests[0].messages)
    assert "#incidents" in told and "#news" in told and "#board" not in told


@with_history
async def test_a_private_room_is_read_there_and_in_a_members_direct_chat(site, platform):
    desk = await start(site, platform)
    fake, board = desk.platform, desk.platform.room("board")
    await board.say(fake.user("vera"), "the merger")
    places = [
        (desk.room, "vera"),
        (fake.dm(fake.user("otto")), "otto"),
        (fake.dm(fake.user("vera")), "vera"),
        (board, "vera"),
    ]
    turns = [await read(site, chat, user, channel="#board") for chat, user in places]
    assert ["the merger" in turn.results[0] for turn in turns] == [False, False, True, True]


@pytest.mark.parametrize("outsider", ["anyone", "another company"])
async def test_outsiders_get_only_their_own_room(site, outsider):
    desk = await start(site, "slack")
    fake = desk.platform
    room = fake.room("lobby") if outsider == "anyone" else desk.room
    fake.shared.add(desk.room.id)
    await fake.room("incidents").say(fake.user("ben"), "the disk is full")
    await room.say(fake.user("ben"), "good morning")
    turn = await read(site, room, "ana", channel=address(fake.room("incidents")))
    assert "cannot read" in turn.results[0] and "#incidents" not in json.dumps(turn.requests[-1].messages)
    assert "good morning" in (await read(site, room, "ana")).results[0]


async def test_telegram_has_no_history_and_a_bad_duration_is_named(site):
    desk = await start(site, "telegram")
    assert "no history" in (await read(site, desk.room, "ana")).results[0]
    assert "not a duration" in (await read(site, desk.room, "ana", since="lately")).results[0]


async def test_a_rule_on_the_address_holds_for_the_name(site):
    news = (await site.connect("slack")).room("news")
    rules = [
        {"tool": "post_message", "when": {"channel": address(news)}, "tier": 3},
        {"tool": "post_message", "tier": 1},
    ]
    desk = await start(site, "slack", rules=rules)
    await site.ask(desk.room, "ana", ToolCall("post_message", {"channel": "#news", "text": "we are live"}))
    await desk.press(await desk.card("we are live"), "ravi", "Approve")
    await news.expect("we are live")
