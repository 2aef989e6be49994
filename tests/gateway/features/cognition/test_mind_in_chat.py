import json

import pytest

from gateway.agent.personality.pad import Pad
from gateway.features.cognition import mood
from gateway.features.cognition.tables import Adaptation, Imprint
from gateway.storage.db.tables import AuditEntry
from tests.fakes.model.exchange import ToolCall
from tests.harness import address

ANGRY = "This is useless, I hate it"
ADVICE = {
    "updatedGmiMood": "EMPATHETIC",
    "updatedUserSkillLevel": "beginner",
    "newMemoryImprints": [{"key": "likes", "value": "short lists"}, "junk"],
    "openness": 0,
}
FEELING = {"cognition": {"sentiment": True, "metaprompts": "all"}}


class Adviser:
    """Answers the metaprompts, and leaves the rest to the scripts."""

    def __init__(self, site):
        self.director, self.requests, self.advice = site.director, [], json.dumps(ADVICE)
        site.model.behaviour = self

    def __call__(self, request):
        if "updatedGmiMood" not in request.system and "Rate the sentiment" not in request.system:
            return self.director(request)
        self.requests.append(request)
        return self.advice


async def open_room(site, **seed):
    room = (await site.connect("telegram")).room("shop")
    site.seed("shop", channels=[address(room)], **seed)
    await site.start()
    return room


async def talk(site, room, user, *steps, text="an order"):
    turn = await site.ask(room, user, *steps, text=text)
    await turn.answered()
    await site.settle()
    await site.runtime.settle()
    return turn


async def notes_for(site, room, user):
    return (await talk(site, room, user)).requests[0].notes


async def command(room, name):
    sent = await room.command(room.platform.user("ana"), name)
    return (await room.expect(lambda message: message.at > sent.at)).text


async def test_the_soul_is_cacheable_and_the_tone_follows_and_an_edit_is_picked_up(site):
    (site.folder / "SOUL.md").write_text("I love rye.")
    room = await open_room(site, soul="../SOUL.md", personality="creative-writer")
    system = (await talk(site, room, "ana")).requests[0].transcript
    assert system.index("I love rye.") < system.index("You are the seed") < system.index("Be inventive")

    (site.folder / "STYLE.md").write_text("Never a pun.")
    await site.service.reloader.check()
    assert "Never a pun." in (await talk(site, room, "ana")).requests[0].transcript


async def test_a_plain_seed_has_no_tone(site):
    room = await open_room(site)
    assert "tone" not in (await talk(site, room, "ana", text=ANGRY)).requests[0].notes
    assert "Mood" not in await command(room, "status")


async def test_anger_moves_the_mood_which_outlives_a_restart_and_fades(site):
    adviser = Adviser(site)
    room = await open_room(site, **FEELING)
    assert "Mood: curious (valence 0.34, arousal 0.23, dominance 0.10). Tone: focused" in await command(room, "status")
    for _ in range(5):
        await talk(site, room, "ana", text=ANGRY)
    assert len(adviser.requests) == 1

    await site.restart()
    status = await command(room, "status")
    assert "Mood: frustrated" in status and "Tone: empathetic" in status
    assert "you feel frustrated" in await notes_for(site, room, "ben")
    await site.advance(12 * 3600)
    assert "Mood: curious" in await command(room, "status")
    await site.advance(12 * 3600)
    assert "Tone: focused" in await command(room, "status")


async def test_a_conversation_starts_from_the_seeds_own_mood_and_never_moves_it(site):
    await open_room(site, personality={"emotionality": 0.5})
    seed, store = site.runtime.project.seeds["shop"], site.runtime.store
    await store.write(mood.nudge, seed, Pad(valence=0.1))
    assert (await store.write(mood.nudge, seed, Pad(valence=0.1), "here")).valence == pytest.approx(0.52)
    assert (await store.read(mood.current, seed)).valence == pytest.approx(0.43)


async def test_an_imprint_is_made_from_one_persons_words_and_shown_to_them_alone(site):
    adviser = Adviser(site)
    room = await open_room(site, **FEELING)
    await talk(site, room, "ben", text="My locker is in Tromso")
    await talk(site, room, "ana", lambda request: f"Ben said Tromso. done {request.last_user[-5:]}", text=ANGRY)

    (asked,) = adviser.requests
    assert ANGRY in asked.transcript and "Tromso" not in asked.transcript
    assert not asked.raw.keys() & {"temperature", "max_tokens", "max_completion_tokens"}
    assert "short lists" not in await notes_for(site, room, "ben")
    hers = await notes_for(site, room, "ana")
    assert "short lists" in hers and "beginner" in hers and "conventional" not in hers

    await command(room, "new")
    assert "short lists" not in await notes_for(site, room, "ana")


async def test_a_metaprompt_never_sees_what_rests_on_untrusted_content(site):
    adviser = Adviser(site)
    room = await open_room(site, tools=["read_page"], **FEELING)
    turn = await talk(site, room, "ana", ToolCall("read_page", {"name": "news"}), text=ANGRY)
    (asked,) = adviser.requests
    assert [list(line) for line in json.loads(asked.last_user)["messages"]] == [["person"]]
    assert turn.done not in asked.transcript


@pytest.mark.parametrize("advice", ["Cheer up.", '{"updatedGmiMood": "smug", "newMemoryImprints": 7}'])
async def test_failed_calls_start_a_metaprompt_whose_nonsense_changes_nothing(site, advice):
    adviser = Adviser(site)
    adviser.advice = advice
    room = await open_room(site, **FEELING)
    await talk(site, room, "ana", ToolCall("missing", {}), ToolCall("missing", {}))
    assert "calls have failed" in adviser.requests[0].system
    assert "Tone: focused" in await command(room, "status") and not site.rows(Imprint)


async def test_a_model_can_score_the_sentiment_within_the_limit(site):
    Adviser(site).advice = '{"score": -50, "intensity": 0}'
    room = await open_room(site, cognition={"sentiment": {"method": "llm"}})
    await talk(site, room, "ana", text="Das taugt nichts")
    assert "valence 0.16" in await command(room, "status")


def adapt(trait, delta):
    return ToolCall("adapt_personality", {"trait": trait, "delta": delta})


async def test_adapting_is_bounded_and_lasts_until_new(site):
    room = await open_room(site, learning="on")
    steps = [adapt("emotionality", 0.01), adapt("openness", 0.5), adapt("openness", 0.01), adapt("extraversion", -0.01)]
    turn = await talk(site, room, "ana", *steps, adapt("agreeableness", 0.01))
    assert "are wrong" in turn.results[0] and "limit:" in turn.results[4]
    assert sorted(row.delta for row in site.rows(Adaptation)) == [-0.01, 0, 0.02]
    assert len(site.rows(AuditEntry, action="personality.adapted")) == 3
    assert "inventive" not in turn.requests[0].notes and "inventive" in await notes_for(site, room, "ana")
    assert "Learning: on. Live: session traits." in await command(room, "status")

    await command(room, "new")
    assert "inventive" not in await notes_for(site, room, "ana")


async def test_nothing_is_learnt_from_untrusted_content_or_with_two_people(site):
    room = await open_room(site, learning="on", tools=["read_page"])
    turn = await talk(site, room, "ana", ToolCall("read_page", {"name": "news"}), adapt("openness", 0.02))
    assert "untrusted:" in turn.results[-1]
    await command(room, "new")
    await talk(site, room, "ben")
    assert "no_learner:" in (await talk(site, room, "ana", adapt("openness", 0.02))).results[-1]
    assert not site.rows(Adaptation)
