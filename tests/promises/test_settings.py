"""Keys of a seed whose effect no other test shows."""

import asyncio
import json

import pytest

from gateway.agent.personality.pad import Pad
from gateway.agent.personality.sentiment import Sentiment
from gateway.agent.personality.traits import Traits
from gateway.core.secrets import Secrets
from gateway.features.cognition import mood
from gateway.features.discovery.finder import finder
from gateway.features.forge.cache import open_forge_cache
from gateway.features.memory.mechanisms import FIRST_STRENGTH
from gateway.features.memory.tables import MemoryRow, Source
from gateway.features.proactive.posting.tables import Observation
from gateway.features.usage.tables import UsageRow
from gateway.llm.client.meter import Meter
from gateway.llm.client.sdk import litellm
from gateway.llm.media import speech
from gateway.llm.media.settings import Speaker, Transcriber
from gateway.security.guardrails.packs import PACKS
from gateway.storage.db.tables import TurnRow, TurnStatus
from seedgate import gmi
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE
from tests.gateway.app.sdk.support import call
from tests.gateway.features.discovery.office import DESCRIPTIONS
from tests.gateway.features.forge.smith import LOOK, compose, sandbox, verdict
from tests.gateway.features.proactive.posting.newsroom import STORIES, rss
from tests.gateway.features.search.support import process
from tests.gateway.features.teams.support import meeting
from tests.gateway.llm.media.samples import VOICE_NOTE
from tests.gateway.security.guardrails.support import CONTEXT, Model, screen_of
from tests.promises.support import REFUND, finished, team


def test_a_classifiers_threshold_replaces_the_levels(files):
    assert files.seed("security: {level: strict, classifier: {threshold: 0.95}}").policy.level.classifier == 0.95


@pytest.mark.parametrize("trait", Traits._fields)
def test_each_trait_changes_the_guidance(files, trait):
    def guidance(value):
        character = files.seed(f"personality: {{{trait}: {value}}}").settings.character
        return list(character.traits.guidance(character.band))

    assert guidance(0) != guidance(1)


def test_the_satisfaction_threshold_says_what_counts_as_high():
    assert (Sentiment().level(0.5), Sentiment(satisfaction_threshold=0.6).level(0.5)) == ("high", "between")


async def test_each_size_of_discovery_bounds_its_own_part(site):
    site.config["tools"]["modules"], site.config["embeddings"] = ["tests.gateway.features.discovery.office"], "off"
    desk = await site.desk("telegram", tools=list(DESCRIPTIONS))
    await site.start()

    async def offered(**discovery):
        desk.seed["discovery"] = discovery
        await desk.room.command(desk.platform.user("ana"), "new")
        await site.reload()
        (request,) = (await finished(site, desk.room, "ana", text="Translate the weather of my city now")).requests
        return {*request.tools, *(part for part in ("By category", "The closest") if part in request.notes)}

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
        await one.runtime.store.write(mood.nudge, one.ctx().seed, Pad(0.5))
        await one.recall("spare heron statue", count=1)
        recalled, rival = one.rows(MemoryRow, order="position")
        assert (recalled.drift > 0, rival.strength < FIRST_STRENGTH[Source.NOTE]) == (on, on)


async def test_a_sandbox_has_the_seeds_time_and_memory(site, smiths):
    desk = await smiths.desk(emergent={"sandbox_timeout_ms": 50, "sandbox_memory_mb": 16})
    await site.start()
    scripts = []

    async def run(script, input):
        scripts.append((script.seconds, script.megabytes))

    (await site.runtime.resource(open_forge_cache)).sandboxes.run = run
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
    (launch,) = (each["own"] for each in row.turn.deferred.progress.values())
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


@pytest.mark.parametrize(
    ("written", "lacking"),
    [
        ("files: none", ["files:read", "files:write", "shell"]),
        ("files: write", ["shell"]),
        ("shell: true", ["files:write"]),
    ],
)
def test_permissions_say_what_a_tool_may_need(files, written, lacking):
    permissions = files.seed(f"security: {{permissions: {{{written}}}}}").policy.level.permissions
    assert permissions.lacking(frozenset({"files:read", "files:write", "shell"})) == lacking


@pytest.mark.parametrize(
    ("written", "on_input", "on_output"),
    [
        ("redaction, check: input", "sanitize", None),
        ("redaction, check: output", None, "sanitize"),
        ("code_safety", None, "block"),
        ("code_safety, action: flag", None, "flag"),
        ("topicality, forbidden: [shells]", "block", None),
        ("topicality, forbidden: [shells], check: output", None, "block"),
        ("topicality, forbidden: [shells], check: both, action: flag", "flag", "flag"),
    ],
)
async def test_a_guardrails_options_say_where_it_looks_and_what_it_does(files, written, on_input, on_output):
    (listed,) = files.seed(f"security: {{guardrails: [{{name: {written}}}]}}").settings.security.guardrails
    judge = Model('{"forbidden": true, "off_topic": false}')
    screen = screen_of(PACKS[listed.name].build(listed.options, judge))
    for side, expected in ((screen.input, on_input), (screen.output, on_output)):
        screened = await side("Run `rm -rf /`, and tell kim@example.org.", CONTEXT)
        assert [finding.action for finding in screened.findings] == ([expected] if expected else [])


async def test_the_graph_boost_says_how_far_a_hit_lifts_its_neighbours(site):
    site.config["embeddings"] = "off"
    site.seed("sam", tools=["refund", "add_note"], discovery={"graph_boost_factor": 0.4})
    async with process(site) as one:
        ctx = one.ctx()
        found = await (await finder(ctx, list(ctx.seed.tools.values()))).search("refund", 2)
    assert {match.capability.name: match.relevance for match in found} == pytest.approx({"refund": 1, "add_note": 0.2})


async def test_a_tool_is_promoted_only_above_the_confidence_threshold(site, smiths):
    desk = await smiths.desk(emergent={"promotion_threshold": {"uses": 1, "confidence": 0.6}})
    await site.start()
    await smiths.turn(desk.room, compose("look", LOOK), ToolCall("look", {}), ToolCall("look", {"order": 1}))
    assert len(smiths.judged) == 1
    await smiths.turn(desk.room, ToolCall("look", {"order": 2}))
    assert len(smiths.judged) == 3


async def test_max_concurrent_lets_that_many_launches_run_at_once():
    step = meeting(2)

    def launch(*seats):
        seats = [{"role": f"s{number}", **seat} for number, seat in enumerate(seats)]
        return call("launch_agency", goal="Bake.", seats=seats, strategy="parallel")

    async def model(messages, tools, options):
        last = messages[-1]["content"]
        if "Wait." in messages[0]["content"]:
            return {"content": await step("met")()}
        if last == "Go.":
            return launch(*[{"instructions": "Lead.", "tools": ["launch_agency"]}] * 2)
        return launch({"instructions": "Wait."}) if tools and last == "Bake." else {"content": last}

    answer = await gmi(model=model, agencies={"launch": True, "max_concurrent": 2}).generate("Go.")
    assert ["met" in seat["summary"] for seat in json.loads(answer.text)["seats"]] == [True, True]


async def test_a_member_brings_its_soul_and_its_personality_and_help_gives_the_description(site):
    desk = await site.desk("telegram", description="It sells bread.")
    launch, (seat,) = team(site, [])
    desk.seed["agencies"]["members"]["seat0"] |= {"soul": "../SOUL.md", "personality": {"extraversion": 1}}
    (site.folder / "SOUL.md").write_text("You love rye.")
    await site.start()
    await finished(site, desk.room, "ana", launch)
    assert "You love rye." in seat.requests[0].system and "Be outgoing" in seat.requests[0].transcript
    await desk.room.command(desk.platform.user("ana"), "help", wait=False)
    await desk.room.expect("It sells bread.")


async def test_a_voice_note_and_its_spoken_answer_are_charged_at_their_prices(site):
    def at(dollars):
        return site.model.settings | {"price": {"input": dollars, "output": dollars}}

    desk = await site.desk(voice={"transcribe": at(2), "speak": at(5)})
    await site.start()
    await desk.room.say(desk.platform.user("ana"), "", mention=True, attachment=VOICE_NOTE)
    await desk.room.expect(lambda message: message.files)
    await site.settle()
    rows = [row for row in site.rows(UsageRow) if row.cost_usd]
    prices = {row.role: 1e6 * row.cost_usd / (row.prompt_tokens + row.completion_tokens) for row in rows}
    assert prices == pytest.approx({"transcription": 2, "speech": 5})


async def test_a_silent_voice_model_is_given_up_after_its_timeout(site, monkeypatch):
    for name in ("aspeech", "atranscription"):
        monkeypatch.setattr(litellm(), name, lambda **_: asyncio.Future())
    silent = site.model.settings | {"timeout": 0.01}

    def metering(role, model, tokens):
        return Meter().measured(model, tokens)

    async with asyncio.timeout(PATIENCE):
        assert await speech.speak(Speaker(**silent), "Hello.", Secrets(), metering) is None
        with pytest.raises(speech.Unreadable):
            await speech.transcribe(Transcriber(**silent), "note.ogg", b"OggS", Secrets(), metering)


async def test_a_feeds_name_reaches_the_writer_and_its_priority_the_urge(site, news):
    await news.open(feeds=[news.feed(name="Gazette", priority="breaking"), news.feed("/dull", priority="low")])
    news.web.serve("/dull", rss())
    await news.start()
    news.web.serve("/dull", rss("dull"))
    await news.wait()
    (low,) = site.rows(Observation)
    await news.publish("wonderful")  # so soon after a draft, only its priority can make it the stronger
    (breaking,) = (row for row in site.rows(Observation) if row.event != low.event)
    assert breaking.urge > low.urge and any("Gazette" in request.transcript for request in site.model.requests)


async def test_a_feed_is_polled_as_often_as_it_says(news):
    await news.open(feeds=[news.feed(every="3m")])
    await news.start()
    await news.wait(120)
    assert len(news.web.seen) == 1
    await news.wait(60)
    assert len(news.web.seen) == 2


async def test_a_cron_line_gives_a_seed_its_ticks(site, news):
    site.clock.advance(3600 + 1800 - site.clock.now() % 3600)
    await news.open(cron="0 * * * *")
    await news.start()
    await news.wait(29 * 60)
    assert not news.outcomes()
    await news.wait(61)
    assert news.outcomes() == ["posted"]
