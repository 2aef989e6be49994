"""The figures here are upstream's, or worked out by hand from its formulas."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.personality.pad import Mood, Pad, baseline
from gateway.agent.personality.traits import AGENT_BAND, MIDDLING, Traits, allowed_manners, default_manner, sensitivity

SEED = Traits()


def test_the_derived_traits():
    assert Traits(0.1, 0.2, 0.3, 0.4, 0.6, 0.9).behaviour == pytest.approx(
        {
            "humor_level": 0.42,
            "verbosity_level": 0.42,
            "formality_level": 0.5,
            "assertiveness_level": 0.33,
            "empathy_level": 0.26,
            "creativity_level": 0.6,
            "detail_orientation": 0.44,
            "risk_tolerance": 0.43,
            "hexaco_honesty_humility": 0.1,
            "hexaco_emotionality": 0.2,
            "hexaco_extraversion": 0.3,
            "hexaco_agreeableness": 0.4,
            "hexaco_conscientiousness": 0.6,
            "hexaco_openness": 0.9,
        }
    )


@pytest.mark.parametrize(
    ("value", "seed", "agent"), [(0.29, 1, 1), (0.3, 0, 1), (0.35, 0, 0), (0.65, 0, 0), (0.7, 0, 1), (0.71, 1, 1)]
)
def test_a_trait_speaks_only_strictly_outside_its_band(value, seed, agent):
    traits = MIDDLING._replace(openness=value)
    assert (len(traits.guidance()), len(traits.guidance(AGENT_BAND))) == (seed, agent)


def test_guidance_follows_the_order_of_the_traits():
    words = ("candid", "composed", "outgoing", "challenging", "meticulous", "conventional")
    assert all(word in line for word, line in zip(words, Traits(1, 0, 1, 0, 1, 0).guidance(), strict=True))


@pytest.mark.parametrize(
    ("xaco", "manner"),
    [
        ((1, 1, 1, 1), "creative"),
        ((0.7, 1, 1, 1), "focused"),
        ((0.7, 1, 0.7, 1), "empathetic"),
        ((0.7, 0.7, 0.7, 1), "curious"),
        ((0.7, 0.7, 0.7, 0.7), "neutral"),
    ],
)
def test_the_default_mood_is_the_first_match(xaco, manner):
    assert default_manner(Traits(0.5, 0.5, *xaco)) == manner


def test_two_moods_need_their_traits():
    always = {"neutral", "focused", "empathetic", "curious", "analytical", "creative"}
    assert set(allowed_manners(Traits(0.5, 0.7))) == always
    assert set(allowed_manners(Traits(0.49, 0.71))) == always | {"assertive", "frustrated"}
    assert sensitivity(SEED) == pytest.approx(0.65)


def test_the_default_traits_rest_at_curious():
    assert baseline(SEED) == pytest.approx((0.34, 0.23, 0.10))
    assert Mood.at_rest(SEED).label == "curious"


def test_an_update_is_scaled_by_emotionality_and_clamped():
    assert Mood.at_rest(SEED).moved(Pad(0.1, -0.2, 5)).pad == pytest.approx((0.43, 0.05, 1))


@pytest.mark.parametrize(("ticks", "share"), [(3, 1), (4, 0.95), (10, 0.65), (20, 0.65)])
def test_a_settled_mood_resists_only_the_way_back(ticks, share):
    low = Mood(SEED, Pad(-0.5, 0.23, 0.1), ticks)
    assert low.moved(Pad(0.1)).valence == pytest.approx(-0.5 + 0.09 * share)
    assert low.moved(Pad(-0.1)).valence == pytest.approx(-0.59)


@pytest.mark.parametrize(("away", "before", "after"), [(0.09, 0, 1), (0.09, 20, 20), (0.07, 5, 3), (0.07, 1, 0)])
def test_ticks_count_the_rounds_away_from_the_baseline(away, before, after):
    assert Mood(SEED, baseline(SEED).plus(Pad(away)), before).decayed().ticks == after


@pytest.mark.parametrize(("ticks", "rate"), [(0, 0.0455 * 0.96), (15, 0.0455 * 0.6)])
def test_decay_slows_with_the_ticks(ticks, rate):
    assert Mood(SEED, Pad(-0.66, 0.23, 0.1), ticks).decayed(2).valence == pytest.approx(0.34 - math.exp(-2 * rate))


@pytest.mark.parametrize(
    ("pad", "traits", "label"),
    [
        ((0.4, 0.4, 0.1), SEED, "excited"),
        ((-0.3, 0.3, -0.1), SEED, "frustrated"),
        ((0.25, -0.2, 0), SEED, "serene"),
        ((0.1, -0.2, 0), SEED, "contemplative"),
        ((0.1, 0.1, 0.5), SEED, "curious"),
        ((0.1, 0.1, 0.5), MIDDLING, "assertive"),
        ((-0.1, 0.4, 0.25), SEED, "provocative"),
        ((-0.1, 0.05, 0), SEED, "analytical"),
        ((0.1, 0.05, 0), MIDDLING, "engaged"),
        ((-0.1, 0.05, 0), MIDDLING, "bored"),
    ],
)
def test_the_label_is_the_first_match(pad, traits, label):
    assert Mood(traits, Pad(*pad)).label == label


@given(st.tuples(*[st.floats(0, 1)] * 6), st.lists(st.tuples(*[st.floats(-9, 9)] * 3), max_size=8))
def test_a_mood_stays_in_range_and_decay_never_leads_away(traits, deltas):
    mood = Mood.at_rest(Traits(*traits))
    rest = mood.pad
    for delta in deltas:
        moved = mood.moved(Pad(*delta))
        mood = moved.decayed()
        assert max(map(abs, moved.pad)) <= 1
        assert math.dist(mood.pad, rest) <= math.dist(moved.pad, rest) + 1e-12
