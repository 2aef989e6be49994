import json
from dataclasses import replace

import pytest

from gateway.core.child_process import Unreadable
from gateway.core.errors import ActionError, ConfigError
from gateway.core.secrets import Secrets
from gateway.features.registry import load
from gateway.llm.client.meter import Meter
from gateway.llm.media import speech
from gateway.llm.media.settings import Speaker, Voice
from gateway.storage.db.tables import AuditText, TurnRow
from tests.fakes.model import ToolCall
from tests.gateway.llm.media.samples import VOICE_NOTE
from tests.harness import PLATFORMS


async def listening(site, platform="discord", speak=True, **seed):
    models = {"transcribe": site.model.settings, "speak": speak and site.model.settings | {"voice": "nova"}}
    desk = await site.desk(platform, voice=models, **seed)
    await site.start()
    return desk


async def say_aloud(site, desk, *steps, words="Where is my order?", note=VOICE_NOTE):
    turn = site.director.script(*steps)
    site.model.transcript = f"{words} {turn.tag}"
    turn.message = await desk.room.say(desk.platform.user("ana"), "", mention=True, attachment=note)
    return turn


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_voice_note_is_answered_in_text_and_then_in_speech(site, platform):
    desk = await listening(site, platform)
    turn = await say_aloud(site, desk, "It is **on its way**.")
    await desk.room.expect(lambda message: message.files)
    text, audio = desk.room.replies
    assert "on its way" in text.text and audio.files[0].data == site.model.speech
    assert [file.data for file in site.model.heard] == [VOICE_NOTE.data]
    assert "Where is my order?" in turn.requests[0].last_user
    assert [(asked["input"], asked["voice"]) for asked in site.model.spoken] == [("It is on its way.", "nova")]


async def test_typed_text_is_answered_in_text_alone(site):
    desk = await listening(site)
    await (await site.ask(desk.room, "ana")).answered()
    await site.settle()
    assert not site.model.spoken


async def test_a_transcript_is_trusted_masked_audited_and_shown_on_cards(site):
    site.model.token = "sk-for-audio-only"
    desk = await listening(site, speak=False, tools=["add_note"])
    await say_aloud(site, desk, ToolCall("add_note", {"text": "teal"}), words=f"Note this, {site.model.token}")
    await desk.card("Note this, [secret]")
    assert any(row.text.startswith("Note this, [secret]") for row in site.rows(AuditText))
    assert not site.rows(TurnRow)[0].turn.untrusted


async def test_a_transcript_is_screened_and_audited_even_if_it_is_refused(site):
    security = {"guardrails": [{"name": "topicality", "forbidden": ["betting"]}]}
    desk = await listening(site, security=security, models={"auditor": site.model.settings | {"name": "openai/judge"}})
    site.director.roles["judge"] = lambda request: json.dumps(
        {"forbidden": "Which horse" in request.transcript, "off_topic": False}
    )
    turn = await say_aloud(site, desk, words="Which horse will win?")
    await desk.room.expect("a safety check refused it")
    await site.settle()
    assert not turn.requests and not site.model.spoken
    assert any("Which horse" in row.text for row in site.rows(AuditText))


async def test_only_the_screened_answer_is_spoken(site):
    desk = await listening(site, security={"guardrails": ["redaction"]})
    await say_aloud(site, desk, "The card is 4111 1111 1111 1111.")
    await desk.room.expect(lambda message: message.files)
    (asked,) = site.model.spoken
    assert "The card is" in asked["input"] and "4111 1111" not in asked["input"]


async def test_a_failure_to_speak_loses_no_text(site):
    desk, site.model.speech = await listening(site), None
    answer = await (await say_aloud(site, desk)).answered()
    await site.settle()
    assert site.model.spoken and desk.room.replies == [answer]


async def test_a_long_answer_is_spoken_up_to_a_whole_word(site):
    speaker = Speaker(**site.model.settings)
    assert await speech.speak(speaker, "seventeen " * 1000, Secrets(), lambda *_: Meter().measured(speaker, 0))
    assert site.model.spoken[0]["input"].split() == ["seventeen"] * 400


async def test_a_note_that_is_damaged_or_silent_gets_one_line(site):
    desk = await listening(site)
    await say_aloud(site, desk, note=replace(VOICE_NOTE, data=b"junk"))
    await desk.room.expect("could not be transcribed")
    site.model.transcript = " "
    await desk.room.say(desk.platform.user("ana"), "", mention=True, attachment=VOICE_NOTE)
    await desk.room.expect("I heard no words in it")
    assert not site.model.requests


async def test_with_voice_off_the_sender_is_told_and_no_model_is_called(site):
    desk = await site.desk()
    await site.start()
    await say_aloud(site, desk)
    await desk.room.expect("voice is turned off here")
    assert not site.model.heard and not site.model.requests


@pytest.fixture
def project(tmp_path):
    def with_voice(voice):
        (tmp_path / "gateway.yaml").write_text("seeds: [sam.yaml]")
        (tmp_path / "sam.yaml").write_text(f"instructions: Be brief.\nvoice: {voice}")
        return load(tmp_path / "gateway.yaml")

    return with_voice


@pytest.fixture
def extra(monkeypatch):
    monkeypatch.setattr("gateway.llm.media.settings.find_spec", lambda name: True)


@pytest.mark.parametrize(
    ("voice", "fault"),
    [
        ("true", r"sam.yaml:2: voice.transcribe.name: .*pip install 'seedgate\[voice\]'"),
        ("{transcribe: local}", r"pip install 'seedgate\[voice\]'"),
        ("loud", "write true, false"),
        ("{transcribe: false}", "Write `local`, or PROVIDER/NAME"),
        ("{transcribe: nobody/ears}", "names no provider"),
        ("{transcribe: groq/x, speak: true}", "voice.speak.name: .*Write PROVIDER/NAME"),
        ("{transcribe: groq/x, speak: local}", "voice.speak.name: .*Write PROVIDER/NAME"),
        ("{transcribe: groq/x, speek: groq/x}", "Did you mean `speak`"),
        ("{transcribe: {name: groq/x, voice: nova}}", "voice.transcribe.voice: unknown key"),
        ("{transcribe: {name: groq/x, max_tokens: 5}}", "max_tokens: only a chat model"),
    ],
)
def test_a_key_that_cannot_be_applied_is_refused(project, monkeypatch, voice, fault):
    monkeypatch.setattr("gateway.llm.media.settings.find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=fault):
        project(voice)


def test_a_price_for_local_transcription_is_refused(project, extra):
    with pytest.raises(ConfigError, match=r"transcribe\.price: .*never charged"):
        project("{transcribe: {name: local, price: {input: 1, output: 1}}}")


def test_true_transcribes_on_this_machine_and_starts_no_chat_model(project, extra):
    assert project("off").seeds["sam"].settings.voice is None
    settings = project("true").seeds["sam"].settings
    assert settings.voice.transcribe.is_local and not settings.voice.speak and not settings.chat_models


def test_a_local_folder_is_relative_to_the_seed(project, extra, tmp_path):
    (tmp_path / "ears").mkdir()
    voice = project("{transcribe: local/ears}").seeds["sam"].settings.voice
    assert voice.transcribe.local_source == str(tmp_path / "ears")


def test_the_audio_keys_are_secrets(project):
    loaded = project("{transcribe: {name: groq/x, api_key: key-to-hear}, speak: {name: groq/x, api_key: key-to-speak}}")
    assert {"key-to-hear", "key-to-speak"} <= set(loaded.secrets)


async def test_a_local_model_that_cannot_be_loaded_shows_at_the_start(extra, monkeypatch):
    async def fail(*arguments, seconds, downloads):
        raise Unreadable

    monkeypatch.setattr(speech, "in_child", fail)
    await speech.prepare(Voice(transcribe="openai/ears"))
    with pytest.raises(ActionError, match="`huge` could not be loaded"):
        await speech.prepare(Voice(transcribe="local/huge"))
