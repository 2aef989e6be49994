import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.agent.personality.pad import Pad
from gateway.agent.personality.traits import Traits
from gateway.features.proactive.posting.observer import mood_change, urge, verdict
from gateway.features.proactive.posting.publisher import ALIKE, similarity
from gateway.features.proactive.posting.stimuli import Stimulus
from gateway.features.proactive.posting.writer import flaw

AXIS = st.floats(-1, 1)


def stimulus(kind, priority="normal", category=None, text=""):
    return Stimulus(kind, "event", priority, "source", text, text, category)


@settings(derandomize=True, max_examples=300)
@given(
    priority=st.sampled_from([("low", 0.1), ("normal", 0.3), ("high", 0.7), ("breaking", 1.0)]),
    what=st.sampled_from(
        [("feed", ["tech"], 1.0), ("feed", [], 0.4), ("reply", [], 0.8), ("tip", [], 0.7), ("tick", [], 0.3)]
    ),
    rest=st.sampled_from(
        [(0, 0), (299, 0), (300, 0.3), (1799, 0.3), (1800, 0.7), (7199, 0.7), (7200, 1), (math.inf, 1)]
    ),
    v=AXIS,
    a=AXIS,
    d=AXIS,
    x=st.floats(0, 1),
)
def test_the_urge_is_the_references(priority, what, rest, v, a, d, x):
    def n(z):
        return sorted((0, 0.5 + z, 1))[1]

    expected = 0.22 * priority[1] + 0.24 * what[2] + 0.14 * n(a) + 0.1 * n(d) + 0.08 * n(v) + 0.08 * x + 0.14 * rest[1]
    found = urge(stimulus(what[0], priority[0], "tech"), what[1], Pad(v, a, d), Traits(extraversion=x), rest[0])
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "strength", "draw", "expected"),
    [
        ("feed", 0.55, 0.9, "write"),
        ("tip", 0.549, 0.0, "pass over"),
        ("tick", 0.385, 0.9, "write"),
        ("tick", 0.384, 0.0, "pass over"),
        ("reply", 0.55, 0.9, "write"),
        ("reply", 0.5, 0.324, "ask first"),
        ("reply", 0.5, 0.326, "pass over"),
    ],
)
def test_thresholds(kind, strength, draw, expected):
    assert verdict(stimulus(kind), strength, Traits(extraversion=0.6, openness=0.7), draw) == expected


def test_news_moves_the_mood_its_own_way():
    good, bad, dull = (
        mood_change(stimulus("feed", text=text), Traits()) for text in ("A wonderful win", "A terrible loss", "A table")
    )
    assert bad.valence < dull.valence == 0 < good.valence
    assert 0 < dull.arousal < good.arousal


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("The harbour gets a second ferry.", "the harbour gets a SECOND ferry!", True),
        (
            "The old harbour gets a second ferry from next spring.",
            "The old harbour gets a second ferry next spring.",
            True,
        ),
        ("The harbour gets a second ferry.", "The harbour loses its only crane.", False),
        ("港に二隻目のフェリーが来る。", "港に二隻目のフェリーが来る!", True),
        ("🎉", "😢", False),
        ("Hi", "", False),
    ],
)
def test_near_duplicates(one, other, alike):
    assert (similarity(one, other) >= ALIKE) == alike


@pytest.mark.parametrize(
    ("text", "flawed"),
    [
        ("Big news about {{topic}}!", True),
        ("I'm sorry, but I can't help with that.", True),
        ("As an AI, I have no opinions.", True),
        ("I cannot write a post about this.", True),
        ("Jinja now escapes `{{ name }}` by default.", False),
        ("I can't wait for the new ferry.", False),
        ("I can't help loving the new ferry.", False),
        ("Sorry, cyclists: the bridge is shut.", False),
    ],
)
def test_templates_and_refusals_are_no_posts(text, flawed):
    assert bool(flaw(text)) == flawed
