import math

import pytest

from gateway.agent.personality.pad import Pad
from gateway.features.cognition import mood
from gateway.features.memory import mechanisms
from gateway.features.memory.tables import MemoryRow, Source
from tests.gateway.features.search.support import process

DAY = 24 * 3600
RIVALS = ("The spare key is under the heron statue", "The spare key is under the grey heron statue now")


def test_strength_decays_exponentially_and_sooner_for_the_models_own_wording():
    note, said = (MemoryRow(strength=0.8, created_at=0, source=source) for source in (Source.NOTE, Source.EXCHANGE))
    assert mechanisms.strength(said, 30 * DAY, by_source=True) == pytest.approx(0.8 / math.e)
    assert mechanisms.strength(note, 0.75 * 30 * DAY, by_source=True) == pytest.approx(0.8 / math.e)
    assert mechanisms.strength(note, 30 * DAY, by_source=False) == pytest.approx(0.8 / math.e)


def test_a_mood_drifts_by_a_twentieth_and_no_further_than_its_limit():
    state = mechanisms.drifted(Pad(), 0, Pad(valence=1))
    assert state.mood == pytest.approx((0.05, 0, 0))
    for _ in range(50):
        state = mechanisms.drifted(*state, Pad(valence=1))
    assert state.mood == pytest.approx((0.4, 0, 0))


@pytest.mark.parametrize("embeddings", ["off", "auto"])
async def test_the_new_counts_more_than_the_familiar_and_a_recall_suppresses_rivals(site, embeddings):
    site.config["embeddings"] = embeddings
    site.seed("sam", cognition="full")
    async with process(site) as one:
        await one.keep(*RIVALS, "A spare tyre is in the van", source=Source.EXCHANGE)
        assert await one.recall("spare heron statue", count=1) == [RIVALS[0]]
        strengths = [row.strength for row in one.rows(MemoryRow, order="position")]
    assert strengths == pytest.approx([0.5 * 1.3, 0.5 * 0.85 * 0.88, 0.5 * 1.3])


@pytest.mark.parametrize("settings", [{"cognition": "full", "memory": {"mechanisms": "off"}}, {"memory": True}])
async def test_without_the_mechanisms_no_strength_changes(site, settings):
    site.seed("sam", **settings)
    async with process(site) as one:
        await one.keep(*RIVALS)
        await one.recall("spare key", count=1)
        assert [row.strength for row in one.rows(MemoryRow)] == [0.75, 0.75]


async def test_of_equally_relevant_memories_the_one_from_a_like_mood_wins_and_then_drifts(site):
    site.seed("sam", cognition="full")
    async with process(site) as one:

        async def feel(valence):
            await one.runtime.store.write(mood.nudge, one.ctx().seed, Pad(valence))

        await one.keep("launch delighted everyone")
        await feel(-1)
        await one.keep("launch flopped badly")
        assert await one.recall("launch", count=1) == ["launch flopped badly"]
        await feel(0.8)
        assert await one.recall("launch", count=1) == ["launch delighted everyone"]
        assert one.rows(MemoryRow, text="launch delighted everyone")[0].drift > 0


async def test_a_memory_fades_unless_it_is_recalled(site):
    site.seed("sam", cognition="full")
    async with process(site) as one:
        await one.keep("supplier Oddfellow Mills", "supplier Harbour Dairy")
        site.clock.advance(60 * DAY)
        await one.recall("Oddfellow")
        assert await one.recall("supplier") == ["supplier Oddfellow Mills", "supplier Harbour Dairy"]
