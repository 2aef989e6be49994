import pytest

from gateway.agent.personality.lexicon import read
from gateway.agent.personality.sentiment import Event, Reading, Sentiment, Trend
from gateway.agent.personality.traits import Traits

LOW, FLAT, HIGH = Reading(-0.4, 0.4, 80), Reading(0, 0, 80), Reading(0.4, 0.4, 80)
CURT = Reading(0, 0, 49)


def raised(*readings, **settings):
    trend = Trend()
    for reading in readings:
        trend = trend.after(reading, [False], Sentiment(**settings))
    return list(trend.events)


@pytest.mark.parametrize(
    ("readings", "events"),
    [
        ([Reading(-0.4, 0.6, 80)], []),
        ([Reading(-0.4, 0.61, 80)], [Event.USER_FRUSTRATED]),
        ([Reading(-0.3, 1, 80)], []),
        ([LOW, LOW], [Event.USER_FRUSTRATED]),
        ([LOW, FLAT, LOW], []),
        ([Reading(0, 0, 80, negative_words=2)], []),
        ([Reading(0, 0, 80, negative_words=3)], [Event.USER_CONFUSED]),
        ([Reading(0.4, 0.5, 80)], []),
        ([Reading(0.4, 0.51, 80)], [Event.USER_SATISFIED]),
        ([HIGH] * 2, []),
        ([HIGH] * 3, [Event.USER_SATISFIED]),
        ([CURT] * 3, []),
        ([CURT] * 4, [Event.LOW_ENGAGEMENT]),
        ([FLAT] * 4, []),
    ],
)
def test_the_events_and_their_thresholds(readings, events):
    assert raised(*readings) == events


def test_the_thresholds_and_the_window_can_be_set():
    assert raised(LOW, LOW, consecutive_turns_for_trigger=3) == raised(LOW, LOW, frustration_threshold=-0.5) == []
    assert raised(FLAT, FLAT, CURT, CURT, history_window=2) == [Event.LOW_ENGAGEMENT]


@pytest.mark.parametrize(("between", "events"), [(8, (Event.ERROR_THRESHOLD_EXCEEDED,)), (9, ())])
def test_two_errors_count_only_within_ten_steps(between, events):
    earlier = Trend().after(FLAT, [True, *[False] * between], Sentiment())
    assert earlier.after(FLAT, [True], Sentiment()).events == events


@pytest.mark.parametrize(
    ("message", "events"),
    [
        ("This is useless, I hate it", [Event.USER_FRUSTRATED]),
        ("Thanks, that is great!", [Event.USER_SATISFIED]),
        ("I don’t understand", [Event.USER_CONFUSED]),
        ("Which one??", [Event.USER_CONFUSED]),
        ("Please help, I want to create an invoice", []),
        ("That is not great", []),
    ],
)
def test_messages_as_people_write_them(message, events):
    assert raised(read(message)) == events


def test_no_message_moves_a_mood_by_more_than_the_limit():
    assert Reading(-1, 1, 80).stir(Traits(emotionality=1)) == pytest.approx((-0.3, 0.15, -0.15))
