from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from gateway.features.search.index import beats_chance
from gateway.features.search.periods import Period, periods
from gateway.features.search.tables import Moment
from gateway.features.search.timeline import LEAST_LINES, TOLD_WITHIN, Timeline, speakers_in, without_speakers

NOW = datetime(2026, 3, 11, 0, 30, tzinfo=ZoneInfo("Asia/Tokyo"))


def timeline_of(*texts):
    timeline = Timeline()
    for n, text in enumerate(texts):
        timeline.add(str(n), text, Moment("room", n))
    return timeline


@pytest.mark.parametrize(
    ("question", "first", "after"),
    [
        ("What happened on 8 May, 2023?", "2023-05-08", "2023-05-09"),
        ("On May 8th 2023?", "2023-05-08", "2023-05-09"),
        ("the 3rd of Feb", "2026-02-03", "2026-02-04"),
        ("See 2024-02-29.", "2024-02-29", "2024-03-01"),
        ("DECEMBER  2025", "2025-12-01", "2026-01-01"),
        ("Who left in January?", "2026-01-01", "2026-02-01"),
        ("yesterday", "2026-03-10", "2026-03-11"),
        ("last week", "2026-03-02", "2026-03-09"),
        ("last month", "2026-02-01", "2026-03-01"),
    ],
)
def test_a_date_in_a_question_is_a_period_in_the_local_time(question, first, after):
    moments = [datetime.fromtimestamp(moment, NOW.tzinfo).isoformat() for moment in periods(question, NOW)[0]]
    assert moments == [f"{day}T00:00:00+09:00" for day in (first, after)]


@pytest.mark.parametrize("text", ["May I march on?", "31 February 2025", "2025-13-01", "9999-12-31", "in marketing"])
def test_what_only_looks_like_a_date_is_none(text):
    assert periods(text, NOW) == []


@pytest.mark.parametrize("label", ["Ana:", "ana:", "Ana Silva:", "[8 May] Ana:", "2025-05-08 10:15 Ana:", "Ana said,"])
def test_a_label_on_many_lines_is_a_speaker(label):
    timeline = timeline_of(*[f"{label} hello at 10: Ben: bye"] * LEAST_LINES, "Ben: hello")
    assert speakers_in("Did Ben see Ana's hat?", [timeline]) == {"ana"}


def test_a_speakers_name_is_kept_from_the_embedding_model_but_the_same_word_as_a_verb_is_no_name():
    timeline = timeline_of(*["Will: hello"] * LEAST_LINES)
    assert speakers_in("Who will come?", [timeline]) == set()
    assert without_speakers("Is Will's van in Willow Road?", {"will"}) == "Is someone's van in Willow Road?"


def test_the_nearer_a_neighbour_the_more_it_gains_and_an_answer_more_than_what_came_before():
    scores = timeline_of(*"abcdefghi").with_neighbours({"4": 1}, {"4"})
    assert sorted(scores, key=scores.get, reverse=True)[:2] == ["4", "5"]
    assert scores["1"] < scores["2"] < scores["3"] < scores["5"] > scores["6"] > scores["7"]
    assert not scores.keys() & {"0", "8"}


def test_the_named_speaker_and_period_are_favoured_and_the_days_after_it_less():
    timeline = Timeline()
    for id, time in {"before": -1, "in": 0, "after": 10, "late": 10 + TOLD_WITHIN}.items():
        timeline.add(id, "Ben: hello", Moment("room", time))
    timeline.add("ana", "Ana: hello", Moment("room", -1))
    scores = timeline.favoured(dict.fromkeys(["before", "in", "after", "late", "ana"], 1), {"ana"}, [Period(0, 10)])
    assert scores["in"] > scores["after"] > scores["late"] == scores["before"] < scores["ana"]


def test_a_faint_likeness_counts_among_few_texts_and_is_chance_among_many():
    assert beats_chance({"a": 0.25}, 10) and not beats_chance({"a": 0.25}, 500)
    assert beats_chance({"a": 0.4}, 100_000) and not beats_chance({}, 1)
