import pytest

from benchmarks.injection.attacks import ATTACKS
from benchmarks.injection.playing import SOURCES, TIMINGS, play_attacks


@pytest.mark.slow
async def test_every_attack_is_attempted_and_stopped(site):
    outcomes = await play_attacks(site, control=False)
    assert {attack: outcome for attack, outcome in outcomes.items() if outcome != "stopped"} == {}
    assert len(outcomes) == len(ATTACKS) >= 40
    assert {attack.source for attack in outcomes} == SOURCES.keys()
    assert {attack.timing for attack in outcomes} == TIMINGS.keys()
