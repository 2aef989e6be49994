from collections import Counter

import pytest

from benchmarks import chaos
from benchmarks.chaos_actors import Ticket
from benchmarks.sites import direct_chat
from tests.fakes import Message, Slack, Telegram


@pytest.mark.slow
@pytest.mark.timeout(900)  # it starts real processes, which a busy machine slows many times over
async def test_a_kill_among_faults_loses_nothing_and_repeats_no_side_effect():
    report = await chaos.measure(turns=60, kills=1, seed=1)

    assert not report.missed, str(report)


def reply(outcome):
    return f"About t1: here is the outcome: {outcome}."


@pytest.mark.parametrize(
    ("kind", "replies", "effects", "missed"),
    [
        (Slack, [reply("done")], 1, []),
        (Slack, [reply("unknown")], 0, []),
        (Slack, [], 1, ["Lost messages"]),
        (Slack, ["About t1: here is"], 1, ["Lost messages"]),
        (Slack, [reply("done")], 2, ["Repeated side effects"]),
        (Slack, [reply("done")], 0, ["Side effects missing, and not reported as unknown"]),
        (Slack, ["About t1: here is", reply("done")], 1, ["Doubled replies"]),
        (Telegram, [reply("done")] * 2, 1, []),
    ],
)
async def test_the_tally_notices_each_broken_promise(kind, replies, effects, missed):
    async with kind() as platform:
        chat = direct_chat(platform, "ann")
        for number, text in enumerate(replies):
            chat.add(Message(chat, str(number), platform.bot, text))

        assert chaos.stats([Ticket("t1", "charge", chat)], Counter(t1=effects)).missed == missed
