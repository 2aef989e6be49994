"""What is set in chat can post in the whole room, or in another one as `post_message` could."""

import pytest

from gateway.features.proactive.schedules.tables import Schedule
from gateway.storage.db.tables import Flag
from tests.fakes import ToolCall
from tests.gateway.features.proactive.schedules.support import posts, start, tick
from tests.harness import address, person

FREE = {"tool": "post_message", "tier": 1}


@pytest.fixture
async def desk(site):
    return await site.desk("slack", tools=["remind", "schedule_task", "post_message", "read_page"], rules=[FREE])


@pytest.fixture
def news(desk):
    """Ana may not talk to the seed there."""
    room = desk.platform.room("news")
    desk.seed["channels"].append({"address": address(room), "allow": [person(desk.platform, "bo")]})
    return room


def remind(channel, text="Stretch"):
    return ToolCall("remind", {"text": text, "when": "1m", "channel": channel})


async def result_of(site, room, user, *calls):
    turn = await site.ask(room, user, *calls)
    await turn.answered()
    return turn.results[-1]


@pytest.mark.parametrize("spelling", [address, lambda room: " Here"])
async def test_a_reminder_for_this_room_leaves_its_thread_and_needs_no_post_message(site, desk, spelling):
    desk.seed |= {"tools": ["remind"], "rules": []}
    await start(site)
    await result_of(site, desk.room, "ana", remind(spelling(desk.room)))
    await tick(site, 60)
    assert (await desk.room.expect("Stretch")).thread is None and not desk.reviews.replies


async def test_any_thread_lists_the_rooms_entries_and_the_askers_own(site, desk, news):
    await start(site)
    await result_of(
        site, desk.room, "ana", remind("here", "For all"), remind("", "Hers"), remind(address(news), "Away")
    )
    listing = ToolCall("remind", {"action": "list"})
    for room, user, expected in (
        (desk.room, "ana", ["For all", "Hers", "Away"]),
        (desk.room, "bo", ["For all"]),
        (news, "bo", []),
    ):
        listed = await result_of(site, room, user, listing)
        assert [text for text in ("For all", "Hers", "Away") if text in listed] == expected
    cancel = ToolCall("remind", {"action": "cancel", "id": site.rows(Schedule)[0].name})
    assert "Cancelled" in await result_of(site, desk.room, "ana", cancel)


async def test_a_reminder_reaches_another_room(site, desk, news):
    await start(site)
    assert address(news) in await result_of(site, desk.room, "ana", remind(address(news)))
    await tick(site, 60)
    await news.expect("Stretch")
    assert "Stretch" not in "".join(posts(desk.room))


async def test_a_flag_on_post_message_holds_a_reminder_for_another_room_alone(site, desk, news):
    await start(site)
    flag = {"seed": "shop", "tool": "post_message", "flagged_by": "ravi", "flagged_at": site.clock.now()}
    await site.runtime.store.write(lambda tx: tx.insert(Flag, **flag))
    await result_of(site, desk.room, "ana", remind("here"))
    await site.ask(desk.room, "ana", remind(address(news), "Away"))
    await desk.card("Away")
    assert len(site.rows(Schedule)) == 1


async def test_it_is_not_posted_once_the_seed_may_no_longer_post_there(site, desk, news):
    await start(site)
    await result_of(site, desk.room, "ana", remind(address(news)))
    desk.seed["channels"].pop()
    await site.reload()
    await tick(site, 60)
    await desk.reviews.expect("may no longer post there")
    assert not news.replies


@pytest.mark.parametrize("case", ["unbound", "unlisted", "denied", "denied task"])
async def test_where_post_message_may_not_post_nothing_is_set(site, desk, news, case):
    call = remind(address(desk.reviews if case == "unbound" else news))
    if case == "unlisted":
        desk.seed |= {"tools": ["remind"], "rules": []}
    elif case != "unbound":
        desk.seed["rules"].insert(0, {"tool": "post_message", "when": {"channel": address(news)}, "tier": "deny"})
    if case == "denied task":
        call = ToolCall("schedule_task", {"prompt": "Report", "cron": "0 9 * * 1", "channel": address(news)})
    await start(site)
    await result_of(site, desk.room, "ana", call)
    assert not site.rows(Schedule) and not desk.reviews.replies


@pytest.mark.parametrize("case", ["rule", "untrusted", "limit"])
async def test_what_would_hold_post_message_holds_the_reminder(site, desk, news, case):
    desk.seed["rules"] = [FREE | {"rule": {"tier": 3}, "untrusted": {}, "limit": {"limit": "1/1h"}}[case]]
    before = {"rule": [], "untrusted": [ToolCall("read_page", {"name": "x"})], "limit": [remind(address(news), "One")]}
    await start(site)
    turn = await site.ask(desk.room, "ana", *before[case], remind(address(news)))
    card = await desk.card("Stretch")
    assert len(site.rows(Schedule)) == (case == "limit")
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert turn.results[-1].count("Set.") == 1
