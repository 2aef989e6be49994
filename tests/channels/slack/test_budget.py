"""Many answers at once, under the limits that Slack sets for each method and workspace."""

import asyncio
import contextlib
from itertools import pairwise

import pytest

from channels.conformance.account import Account
from channels.content import Asked, Card, Reply
from channels.events import Place
from channels.failures import DraftSkipped, Refused, Unavailable
from channels.slack.budget import ABANDONED_AFTER, FOR_DRAFTS, STOP, UPDATE, WINDOW, Budget
from tests.fakes.slack import Slack
from tests.fakes.slack.service import TIERS
from tests.harness.timeouts import unhurried_platform


@pytest.fixture
async def slack(untimed):
    async with Slack() as slack:
        slack.tiers = dict(TIERS)
        yield slack


@pytest.fixture
async def account(slack):
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback((account := Account(unhurried_platform("slack"), slack.settings)).close)
        await account.listen()
        yield account


def reply(markdown, unfinished=True):
    return Reply(markdown=markdown, unfinished=unfinished, asked=Asked(message="1.0", user="U1"))


async def place_for(slack, name, in_thread):
    room = slack.room(name)
    return room, Place(room.id, await room.open_thread(slack.user("ann")) if in_thread else None)


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_crowd_of_drafts_leaves_room_for_every_answer_and_for_cards(slack, account, in_thread):
    async def answer(name):
        (room, place), message = await place_for(slack, name, in_thread), None
        for length in range(1, 6):
            with contextlib.suppress(DraftSkipped):
                if message:
                    await account.revise(place, message, reply("word " * length))
                else:
                    (message,) = await account.post(place, reply("word " * length))
        whole = reply("The end.", unfinished=False)
        await (account.revise(place, message, whole) if message else account.post(place, whole))
        return [(shown.text, shown.streaming) for shown in room.replies]

    assert await asyncio.gather(*(answer(f"room{n}") for n in range(50))) == [[("The end.", False)]] * 50
    _, reviews = await place_for(slack, "reviews", in_thread=False)
    (card,) = await account.post(reviews, Card(title="Pay?", tone="waiting", status="Waiting"))
    for votes in range(25):
        await account.revise(reviews, card, Card(title="Pay?", tone="waiting", status=f"{votes} votes"))
    assert not slack.violations


async def test_when_streams_are_limited_an_answer_is_posted_and_slack_is_not_asked_again(slack, account):
    slack.tiers["chat.startStream"] = 0
    for name in ("one", "two"):
        room, place = await place_for(slack, name, in_thread=True)
        await account.post(place, reply("Hello"))
        assert [shown.text for shown in room.replies] == ["Hello"]
    assert [violation.method for violation in slack.violations] == ["chat.startStream"]


@pytest.mark.parametrize("method", [STOP, UPDATE])
async def test_a_draft_that_cannot_be_finished_makes_way_for_a_new_post(slack, account, method):
    room, place = await place_for(slack, "one", in_thread=True)
    (message,) = await account.post(place, reply("Hel"))
    slack.tiers[method] = 0
    with pytest.raises(Refused):
        await account.revise(place, message, reply("Hello", unfinished=False))
    assert not room.replies


async def test_a_card_waits_out_a_limit_and_is_not_deleted(slack, account):
    room, place = await place_for(slack, "one", in_thread=False)
    (card,) = await account.post(place, Card(title="Pay?", tone="waiting", status="Waiting"))
    slack.tiers[UPDATE] = 0
    with pytest.raises(Unavailable):
        await account.revise(place, card, Card(title="Pay?", tone="good", status="Approved"))
    assert len(room.replies) == 1


def test_a_long_draft_keeps_growing_within_its_share():
    now, edits = 1000, []
    budget = Budget(lambda: now)
    for now in range(1000, 1600, 2):
        with contextlib.suppress(DraftSkipped):
            budget.check_growth(UPDATE)
            budget.spend(UPDATE)
            edits.append(now)
    assert max(sum(at <= other < at + WINDOW for other in edits) for at in edits) <= FOR_DRAFTS[UPDATE]
    assert max(later - at for at, later in pairwise(edits)) <= 6


def test_an_abandoned_draft_gives_its_reservation_back():
    now = 1000
    budget = Budget(lambda: now)
    for draft in range(FOR_DRAFTS[STOP]):
        budget.reserve(draft, STOP)
    assert not budget.has_room(STOP)
    now += ABANDONED_AFTER
    assert budget.has_room(STOP)
