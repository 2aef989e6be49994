"""The speech vendors' clients, on fakes."""

import base64
import json
import re

import pytest

from tests.gateway.features.builtin_tools.bench import KEY

OGG = b"OggS a recording"
ENCODED = base64.b64encode(OGG).decode()
ELEVEN = "/elevenlabs/v1/text-to-speech/rachel"


async def test_elevenlabs_gets_its_format_in_the_query_and_the_audio_goes_to_the_chat(bench, server):
    bench.vendors(server, "elevenlabs")
    server.serve(ELEVEN, OGG, mime="audio/ogg")
    result = await bench.result("text_to_speech", text="Hello", voice="rachel", format="opus", stability=0)
    assert [(file.name, file.data) for file in result.files] == [("speech.opus", OGG)]
    (seen,) = server.seen
    assert seen.query == {"output_format": "opus_48000_64"} and seen.headers["xi-api-key"] == KEY
    assert json.loads(seen.body)["voice_settings"] == {"stability": 0}


@pytest.mark.parametrize(
    ("status", "detail", "meaning"),
    [
        (401, "quota_exceeded", "no quota left"),
        (401, "invalid_api_key", "refused the key"),
        (400, "voice_not_found", "refused the request"),
        (429, "system_busy", "too often"),
        (200, "nothing", "no audio"),
    ],
)
async def test_elevenlabs_refusals(bench, server, status, detail, meaning):
    bench.vendors(server, "elevenlabs")
    server.serve(ELEVEN, {"detail": {"status": detail, "message": "Sorry."}}, status)
    assert meaning in await bench.text("text_to_speech", text="Hello", voice="rachel")


async def test_an_option_that_one_speaker_lacks_goes_to_the_other_or_is_refused(bench, server):
    bench.vendors(server, "elevenlabs", "openai")
    bench.tools["vendors"]["openai"]["speak"] = "own-model"
    server.serve("/openai/audio/speech", b"fLaC", mime="audio/flac")
    assert (await bench.result("text_to_speech", text="Hello", format="flac")).files
    asked = {"input": "Hello", "model": "own-model", "voice": "alloy", "response_format": "flac"}
    assert [json.loads(seen.body) for seen in server.seen] == [asked]
    assert "has no stability" in await bench.text("text_to_speech", text="Hello", provider="openai", stability=1)


@pytest.mark.parametrize("vendor", ["openai", "whisper"])
async def test_a_recording_is_uploaded_under_a_name_that_tells_its_format(bench, server, vendor):
    bench.vendors(server, vendor)
    server.serve(f"/{vendor}/audio/transcriptions", {"text": " Good morning. "})
    assert await bench.text("speech_to_text", audio_base64=ENCODED) == "Good morning."
    (seen,) = server.seen
    assert b'filename="audio.ogg"' in seen.body and OGG in seen.body
    assert seen.headers["content-type"].startswith("multipart/form-data; boundary=")
    assert ("authorization" in seen.headers) == (vendor == "openai")


@pytest.mark.parametrize(
    ("options", "field"),
    [({}, b"languages[]"), ({"model": "whisper-1"}, b"language"), ({"diarize": True}, b"language")],
)
async def test_openai_gets_a_language_without_its_region_in_the_field_of_the_model(bench, server, options, field):
    bench.vendors(server, "openai")
    server.serve("/openai/audio/transcriptions", {"text": "Bom dia."})
    await bench.text("speech_to_text", audio_base64=ENCODED, language="pt-BR", **options)
    assert re.findall(rb'name="(language[^"]*)"\s+(\S+)', server.seen[0].body) == [(field, b"pt")]


@pytest.mark.parametrize(("model", "field"), [("nova-3-medical", "keyterm"), ("nova-2", "keywords")])
async def test_deepgram_gets_terms_in_the_field_of_the_model(bench, server, model, field):
    bench.vendors(server, "deepgram")
    server.serve("/deepgram/v1/listen", {"results": {}})
    await bench.text("speech_to_text", audio_base64=ENCODED, prompt="Ida", model=model)
    assert {name for name in server.seen[0].query if name.startswith("key")} == {field}


async def test_speakers_are_told_apart(bench, server):
    bench.vendors(server, "openai", "deepgram")
    server.serve("/openai/audio/transcriptions", {"segments": [{"speaker": "A", "text": "Hi."}]})
    server.serve("/deepgram/v1/listen", {"results": {"utterances": [{"speaker": 0, "transcript": "Hi."}]}})
    assert await bench.text("speech_to_text", audio_base64=ENCODED, diarize=True) == "Speaker A: Hi."
    assert await bench.text("speech_to_text", audio_base64=ENCODED, diarize=True, prompt="Ida, Bo") == "Speaker 0: Hi."
    assert server.seen[-1].query["keyterm"] == "Ida,Bo" and server.seen[-1].headers["authorization"] == f"Token {KEY}"


async def test_a_recordings_address_passes_the_egress_policy_and_is_never_handed_to_the_vendor(bench, outside, inside):
    bench.vendors(outside, "deepgram")
    outside.serve("/note.ogg", OGG, mime="audio/ogg")
    outside.serve("/deepgram/v1/listen", {"results": {"channels": [{"alternatives": [{"transcript": ""}]}]}})
    assert await bench.text("speech_to_text", audio_url=outside.url("/note.ogg")) == "No words were heard."
    assert outside.seen[-1].body == OGG
    assert "private address" in await bench.text("speech_to_text", audio_url=inside.url("/admin"))
    assert not inside.seen


async def test_bad_recordings_and_spent_credit_are_explained(bench, server):
    bench.vendors(server, "deepgram")
    server.serve("/deepgram/v1/listen", {"err_code": "ASR_PAYMENT_REQUIRED", "err_msg": "No credits."}, 402)
    assert "give either" in await bench.text("speech_to_text")
    assert "not Base64" in await bench.text("speech_to_text", audio_base64="¿qué?")
    assert "no quota left" in await bench.text("speech_to_text", audio_base64=ENCODED)


async def test_no_speech_model_of_openais_is_chosen_unasked(bench, server):
    bench.vendors(server, "openai")
    assert "tools.vendors.openai.speak" in await bench.text("text_to_speech", text="Hello") and not server.seen
