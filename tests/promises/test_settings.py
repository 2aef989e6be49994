"""Settings whose effect no other test shows."""

import pytest

from gateway.forge.smithy import open_smithy
from gateway.memory.mechanisms import FIRST_STRENGTH
from gateway.mind import mood
from gateway.personality.pad import Pad
from gateway.personality.sentiment import Sentiment
from gateway.store.tables import TurnRow, TurnStatus
from gateway.store.tables.memories import MemoryRow, Source
from tests.discovery.office import DESCRIPTIONS
from tests.fakes import ToolCall
from tests.forge.smith import LOOK, compose, sandbox, verdict
from tests.posting.newsroom import STORIES
from tests.promises.support import REFUND, finished, team
from tests.retrieval.support import process


def test_a_classifiers_threshold_replaces_the_levels(files):
    assert files.seed("security: {level: strict, classifier: {threshold: 0.95}}").policy.level.classifier == 0.95


def test_conscientiousness_changes_the_guidance(files):
    def guidance(value):
        character = files.seed(f"personality: {{conscientiousness: {value}}}").settings.character
        return list(character.traits.guidance(character.band))

    assert guidance(0) != guidance(1)


def test_the_satisfaction_threshold_says_what_counts_as_high():
    assert (Sentiment().level(0.5), Sentiment(satisfaction_threshold=0.6).level(0.5)) == ("high", "between")


async def test_each_size_of_discovery_bounds_its_own_part(site):
    site.config["tools"]["modules"], site.config["embeddings"] = ["tests.discovery.office"], "off"
    desk = await site.desk("telegram", tools=list(DESCRIPTIONS))
    await site.start()

    async def offered(**discovery):
        desk.seed["discovery"] = discovery
        await site.reload()
        (request,) = (await finished(site, desk.room, "ana", text="Translate the weather of my city now")).requests
        return {*request.tools, *(part for part in ("By category", "The closest") if part in request.system)}

    usual = await offered(enabled=True)
    assert usual - await offered(tier0_budget=0, register_meta_tool=False) == {"By category", "discover_capabilities"}
    assert usual - await offered(tier1_budget=0) == {"The closest"}
    assert usual - await offered(tier1_top_k=1) == {"translate"}
    assert "translate" in usual - await offered(tier1_min_relevance=1)


@pytest.mark.parametrize("on", [True, False])
async def test_each_mechanism_of_memory_has_its_own_switch(site, on):
    site.config["embeddings"] = "off"
    switches = {"novelty": False, "suppression": on, "mood_drift": on}
    site.seed("sam", cognition="full", memory={"mechanisms": switches})
    async with process(site) as one:
        await one.keep("The spare key is under the heron statue", "The spare key is under the grey heron statue now")
        await one.runtime.store.write(mood.nudge, one.scene().seed, Pad(0.5))
        await one.recall("spare heron statue", count=1)
        recalled, rival = one.rows(MemoryRow, order="position")
        assert (recalled.drift > 0, rival.strength < FIRST_STRENGTH[Source.NOTE]) == (on, on)


async def test_a_sandbox_has_the_seeds_time_and_memory(site, smiths):
    desk = await smiths.desk(emergent={"sandbox_timeout_ms": 50, "sandbox_memory_mb": 16})
    await site.start()
    scripts = []

    async def run(script, input):
        scripts.append((script.seconds, script.megabytes))

    (await site.runtime.part(open_smithy)).sandboxes.run = run
    await smiths.turn(desk.room, sandbox("shout"))
    assert scripts == [(0.05, 16)]


async def test_a_promotion_has_its_own_judge(site, smiths):
    asked = []
    site.director.roles["elder"] = lambda request: asked.append(request) or verdict()
    elder = site.model.settings | {"name": "openai/elder"}
    desk = await smiths.desk(emergent={"promotion_threshold": {"uses": 1}, "promotion_judge_model": elder})
    await site.start()
    await smiths.turn(desk.room, compose("look", LOOK), ToolCall("look", {"order": 1}))
    assert (len(smiths.judged), len(asked)) == (1, 2)


@pytest.mark.parametrize(("on", "first"), [(True, "Harbour"), (False, "Mills")])
async def test_source_decay_fades_the_models_own_wording_sooner(site, on, first):
    site.config["embeddings"] = "off"
    site.seed("sam", cognition="full", memory={"mechanisms": {"source_decay": on, "novelty": False}})
    async with process(site) as one:
        await one.keep("supplier Mills")
        await one.keep("supplier Harbour", source=Source.EXCHANGE)
        site.clock.advance(60 * 24 * 3600)
        assert await one.recall("supplier", count=1) == [f"supplier {first}"]


async def test_a_launch_gets_the_seeds_share_deadline_and_seats(site):
    site.config["model"] = site.model.settings | {"price": {"input": 1, "output": 1}}
    desk = await site.desk(tools=["refund"])
    pair, _ = team(site, [], [])
    bounds = {"budget_share": 0.25, "max_launch_cost_usd": 2, "default_deadline_ms": 7000, "max_seats": 1}
    desk.seed["agencies"] = {"launch": True, **bounds}
    seat = {"role": "clerk", "instructions": "Work.", "tools": ["refund"]}
    alone = ToolCall("launch_agency", {"goal": site.director.script(REFUND).tag, "seats": [seat]})
    await site.start()
    turn = await site.ask(desk.room, "ana", pair, alone)
    (row,) = await site.until(lambda: site.rows(TurnRow, status=TurnStatus.WAITING))
    (launch,) = (each["own"] for each in row.turn.parked.progress.values())
    assert "too_many_seats" in turn.results[0]
    assert (launch["tokens"], launch["usd"], launch["seconds"]) == (50_000, 0.5, 7)


async def test_the_gateways_depth_ends_seeds_answers_to_each_other(site, news):
    site.config["posting"] = {"max_depth": 1}
    await news.open(answers="critic")
    column = news.desk.platform.room("column")
    site.seed(
        "critic",
        reviewers="shop",
        personality={"extraversion": 1},
        posting=news.settings(column, tips=False, answers="shop"),
    )
    await news.start()
    await news.tip("one")
    await column.expect(STORIES[1])
    await site.settle()
    assert news.posts == [STORIES[0]]
