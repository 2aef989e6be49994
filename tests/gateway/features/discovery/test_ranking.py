"""The graph, the tiers and their settings."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.skills.snapshot import Snapshot
from gateway.config.discovery import Discovery
from gateway.features.discovery import selection
from gateway.features.discovery.capabilities import Capability
from gateway.features.discovery.finder import LONGEST_QUERY, Graph, Index
from gateway.features.discovery.selection import both_ends
from tests.gateway.config.support import SEED
from tests.gateway.features.discovery import office

TOOLS = {name: getattr(office, name) for name in office.DESCRIPTIONS}
OFFICE = [Capability.of_tool(tool) for tool in TOOLS.values()]
CAPABILITIES = [
    Capability("skill", "trip", "", tags=("a", "b"), requires=("book", "elsewhere")),
    Capability("tool", "book", "", "travel"),
    Capability("tool", "pay", "", "travel"),
    Capability("tool", "map", "", "travel"),
    Capability("skill", "hike", "", "travel", tags=("a", "b")),
]
TOGETHER = [{"tool:book", "tool:pay", "tool:elsewhere"}]


def test_each_pair_keeps_its_heaviest_edge():
    graph = Graph(CAPABILITIES, TOGETHER)
    assert graph.neighbours(0) == {1: 1.0, 4: 0.6}
    assert graph.neighbours(1) == {0: 1.0, 2: 0.5, 3: 0.1}


def test_a_request_below_a_long_paste_is_still_read():
    query = both_ends(f"Look: {'log line ' * 1000} Book a room.")
    assert query.startswith("Look:") and query.endswith("Book a room.") and len(query) == LONGEST_QUERY


def test_a_long_list_makes_no_edges():
    assert Graph(OFFICE, [{capability.id for capability in OFFICE}]).neighbours(0) == {}


def test_a_hit_lifts_its_neighbours_and_brings_those_that_it_goes_with():
    found = Index(CAPABILITIES, TOGETHER).best({1: 8, 3: 4}, top=5, boost=0.2)
    scores = {match.capability.name: match.relevance for match in found}
    assert scores == pytest.approx({"book": 1.01, "map": 0.52, "trip": 0.2, "pay": 0.1})


def test_a_filter_comes_before_the_cut_and_covers_neighbours():
    found = Index(CAPABILITIES).best({1: 9, 2: 8, 3: 7, 0: 1}, 1, 5, lambda capability: capability.kind == "skill")
    assert [match.capability.name for match in found] == ["trip"]


@given(st.integers(0, 400))
def test_no_tier_passes_its_budget(budget):
    profile = Discovery(tier2_budget=budget, tier2_top_k=21).profile
    schemas = [json.dumps(tool.schema) for tool in selection.top_matches(OFFICE, TOOLS, Snapshot(), profile).tools]
    assert budget - 70 < sum(map(selection.tokens, schemas)) <= budget
    assert selection.tokens(selection.overview(OFFICE + CAPABILITIES, budget, searchable=True)) <= budget
    assert selection.tokens("\n".join(note.text for note in selection.summaries(OFFICE, budget))) <= budget


@pytest.mark.parametrize(
    ("written", "on_at"),
    [("auto", [21]), ("True", [1, 20, 21]), ("off", []), ("{graph_boost_factor: 1.05}", [1, 20, 21])],
)
def test_when_it_is_on(files, written, on_at):
    discovery = files.seed(f"discovery: {written}").settings.discovery
    assert [count for count in (1, 20, 21) if discovery.is_on(count)] == on_at


def test_a_seeds_own_figure_replaces_its_profiles():
    profile = Discovery(recall_profile="Precision", tier2_top_k=0).profile
    assert (profile.tier1_top_k, profile.tier2_top_k) == (4, 0)


@pytest.mark.parametrize(("written", "advice"), [("maybe", "auto, true or false"), ("{tier1TopK: 3}", "`tier1_top_k`")])
def test_faults(files, written, advice):
    assert advice in files.fault(seed=f"{SEED}discovery: {written}")
