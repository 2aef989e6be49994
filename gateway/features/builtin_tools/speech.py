"""`text_to_speech` and `speech_to_text`."""

import base64
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue, StringConstraints

from channels.fields import without_none
from gateway.core.decoding import media_type
from gateway.core.tool.definition import File, ToolError, tool
from gateway.core.tool.execution import LONGEST_RESULT
from gateway.features.builtin_tools.access import egress_policy
from gateway.features.builtin_tools.requirements import LISTENERS, SPEAKERS
from gateway.features.builtin_tools.vendors import (
    Vendor,
    chosen,
    first_to_answer,
    rows_at,
    text_at,
    value_at,
)
from gateway.runtime.context import BuiltInContext

SPEECH_SECONDS = 55
LARGEST_SPEECH = 20_000_000
ELEVENLABS_VOICE, ELEVENLABS_MODEL = "JBFqnCBsd6RMkjVDRZzb", "eleven_multilingual_v2"
ELEVENLABS_FORMATS = {"mp3": "mp3_44100_128", "opus": "opus_48000_64", "wav": "wav_24000"}
OPENAI_VOICE = "alloy"
MIMES = {"mp3": "audio/mpeg", "opus": "audio/ogg", "aac": "audio/aac", "flac": "audio/flac", "wav": "audio/wav"}

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,99}$")]
Share = Annotated[float, Field(ge=0, le=1)]

TRANSCRIPTION_SECONDS = 90
LARGEST_RECORDING = 25_000_000  # OpenAI's limit
TRANSCRIPTION_MODELS = {"openai": "gpt-transcribe", "deepgram": "nova-3", "whisper": "whisper-1"}
OPENAI_DIARIZING = "gpt-4o-transcribe-diarize"
TAKES_LANGUAGES = "gpt-transcribe"  # the others take one `language`
TAKE_KEYWORDS = ("nova-2", "enhanced", "base")  # Deepgram's older models refuse `keyterm`
# OpenAI tells a format by the file's name.
ENDINGS = {"mpeg": "mp3", "mp3": "mp3", "mp4": "mp4", "m4a": "m4a", "ogg": "ogg", "opus": "ogg", "wave": "wav"}


class Speech(NamedTuple):
    text: str
    voice: str | None
    model: str | None
    speed: float | None
    format: str
    tuning: dict[str, object]


class SpeechRequest(NamedTuple):
    path: str
    query: dict[str, object]
    headers: dict[str, str]
    body: dict[str, object]


@tool(category="media", capabilities=["tts"], read_only=True, open_world=True, timeout=2 * SPEECH_SECONDS + 10)
async def text_to_speech(
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)],
    context: BuiltInContext,
    voice: Name | None = None,
    model: Name | None = None,
    provider: Literal["elevenlabs", "openai"] | None = None,
    speed: Annotated[float, Field(ge=0.25, le=4)] | None = None,
    stability: Share | None = None,
    similarity_boost: Share | None = None,
    format: Literal["mp3", "opus", "aac", "flac", "wav"] = "mp3",
) -> File:
    """Read a text aloud, and post the audio in this chat.

    Args:
        voice: An ElevenLabs voice id, or an OpenAI voice's name.
        stability: ElevenLabs only, like `similarity_boost`.
    """
    tuning: dict[str, object] = without_none({"stability": stability, "similarity_boost": similarity_boost})
    project = context.turn_context.project

    async def speak(vendor: Vendor) -> File:
        configured = getattr(project.settings.tools.vendors, vendor.name).speak
        speech = Speech(text, voice, model or configured, speed, format, tuning)
        request = (_elevenlabs if vendor.name == "elevenlabs" else _openai_speech)(vendor, speech)
        response = vendor.accepted(await vendor.send(*request, seconds=SPEECH_SECONDS, most_bytes=LARGEST_SPEECH))
        if not response.body or response.mime.startswith(("text/", "application/json")):
            raise vendor.failure("answered with no audio")
        return File(f"speech.{format}", response.body, MIMES[format])

    return await first_to_answer(chosen(project, SPEAKERS, provider), speak)


def _elevenlabs(vendor: Vendor, speech: Speech) -> SpeechRequest:
    if speech.format not in ELEVENLABS_FORMATS:
        raise vendor.failure(f"makes only {', '.join(ELEVENLABS_FORMATS)}")
    settings = without_none({"speed": speech.speed}) | speech.tuning
    return SpeechRequest(
        f"/v1/text-to-speech/{speech.voice or ELEVENLABS_VOICE}",
        {"output_format": ELEVENLABS_FORMATS[speech.format]},
        {"xi-api-key": vendor.key},
        {"text": speech.text, "model_id": speech.model or ELEVENLABS_MODEL, "voice_settings": settings or None},
    )


def _openai_speech(vendor: Vendor, speech: Speech) -> SpeechRequest:
    if speech.tuning:
        raise vendor.failure(f"has no {' or '.join(speech.tuning)}. Leave that out")
    if not speech.model:
        advice = "An operator can set ELEVENLABS_API_KEY, or name a model in `tools.vendors.openai.speak`"
        raise vendor.failure(f"has no default speech model, since its own end on 6 January 2027. {advice}")
    how = {"model": speech.model, "voice": speech.voice or OPENAI_VOICE}
    body = {"input": speech.text, "speed": speech.speed, "response_format": speech.format, **how}
    return SpeechRequest("/audio/speech", {}, {"Authorization": f"Bearer {vendor.key}"}, {**body})


class Recording(NamedTuple):
    audio: bytes
    mime: str
    language: str | None
    prompt: str | None
    model: str | None
    diarize: bool


@tool(category="media", capabilities=["stt"], read_only=True, open_world=True, timeout=2 * TRANSCRIPTION_SECONDS)
async def speech_to_text(
    context: BuiltInContext,
    audio_base64: str | None = None,
    audio_url: str | None = None,
    mime_type: Annotated[str, Field(pattern=r"^(audio|video)/[a-z0-9.+-]{1,40}$")] | None = None,
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,4})?$")] | None = None,
    prompt: Annotated[str, Field(max_length=1000)] | None = None,
    provider: Literal["openai", "deepgram", "whisper"] | None = None,
    model: Annotated[str, Field(max_length=100)] | None = None,
    diarize: bool = False,
) -> str:
    """Transcribe a recording. Give either `audio_url` or `audio_base64`.

    Args:
        language: A code such as en. Left out, it is detected.
        prompt: Names and terms that may occur, with commas between them.
        diarize: Say who speaks when.
    """
    project = context.turn_context.project
    vendors = chosen(project, LISTENERS, provider)
    if bool(audio_url) == bool(audio_base64):
        raise ToolError("give either `audio_url` or `audio_base64`.")
    audio = await _download(context, audio_url) if audio_url else _decoded(audio_base64 or "")

    async def transcribe(vendor: Vendor) -> str:
        configured = getattr(project.settings.tools.vendors, vendor.name).transcribe
        recording = Recording(audio, mime_type or _mime(audio), language, prompt, model or configured, diarize)
        return await (_deepgram if vendor.name == "deepgram" else _openai_transcript)(vendor, recording)

    return await first_to_answer(vendors, transcribe) or "No words were heard."


async def _download(context: BuiltInContext, url: str) -> bytes:
    from gateway.security.egress.client import fetch

    response = await fetch(url, egress_policy(context.turn_context.project), most_bytes=LARGEST_RECORDING, seconds=60)
    if not response.ok or not response.body or response.mime.startswith("text/"):
        raise ToolError(f"there is no recording at that address (HTTP {response.status}, {response.mime}).")
    return response.body


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.rpartition("base64,")[2].split()), validate=True)
    except ValueError:
        raise ToolError("`audio_base64` is not Base64.") from None


def _mime(audio: bytes) -> str:
    return f"audio/{media_type(audio).partition('/')[2] or 'mpeg'}"


async def _openai_transcript(vendor: Vendor, recording: Recording) -> str:
    from aiohttp import FormData

    model = recording.model or (OPENAI_DIARIZING if recording.diarize else TRANSCRIPTION_MODELS[vendor.name])
    fields = {"model": model, "prompt": recording.prompt}
    if recording.language:  # ISO 639-1, which has no regions
        fields["languages[]" if model.startswith(TAKES_LANGUAGES) else "language"] = recording.language.split("-")[0]
    if recording.diarize:
        if vendor.name == "whisper" or recording.prompt:
            raise vendor.failure("cannot tell speakers apart" + (" with a `prompt`" if vendor.name == "openai" else ""))
        fields |= {"response_format": "diarized_json", "chunking_strategy": "auto"}
    form, kind = FormData(without_none(fields)), recording.mime.partition("/")[2].removeprefix("x-")
    form.add_field("file", recording.audio, filename=f"audio.{ENDINGS.get(kind, kind)}", content_type=recording.mime)
    payload = form()
    headers = {"Content-Type": payload.content_type} | ({"Authorization": f"Bearer {vendor.key}"} if vendor.key else {})
    answer = vendor.parsed(
        await vendor.send("/audio/transcriptions", None, headers, await payload.as_bytes(), TRANSCRIPTION_SECONDS)
    )
    return _by_speaker(answer, "segments", "text") if recording.diarize else text_at(answer, "text", LONGEST_RESULT)


async def _deepgram(vendor: Vendor, recording: Recording) -> str:
    language = {"language": recording.language} if recording.language else {"detect_language": "true"}
    speakers = {"diarize_model": "latest", "utterances": "true"} if recording.diarize else {}
    terms = [term.strip() for term in (recording.prompt or "").split(",") if term.strip()]
    model = recording.model or TRANSCRIPTION_MODELS["deepgram"]
    query = {
        "model": model,
        "smart_format": "true",
        "keywords" if model.startswith(TAKE_KEYWORDS) else "keyterm": terms,
    }
    headers = {"Authorization": f"Token {vendor.key}", "Content-Type": recording.mime}
    response = await vendor.send(
        "/v1/listen",
        {**query, **language, **speakers},
        headers,
        recording.audio,
        TRANSCRIPTION_SECONDS,
        LARGEST_RECORDING,
    )
    answer = vendor.parsed(response)
    if recording.diarize:
        return _by_speaker(answer, "results.utterances", "transcript")
    readings = (each for channel in rows_at(answer, "results.channels") for each in rows_at(channel, "alternatives"))
    return text_at(next(readings, None), "transcript", LONGEST_RESULT)


def _by_speaker(answer: JsonValue, path: str, text: str) -> str:
    parts = rows_at(answer, path)
    return "\n".join(f"Speaker {value_at(part, 'speaker')}: {text_at(part, text, LONGEST_RESULT)}" for part in parts)
