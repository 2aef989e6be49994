"""`text_to_speech`."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StringConstraints

from gateway.core.tool.definition import File, tool
from gateway.features.builtin_tools.requirements import SPEAKERS
from gateway.features.builtin_tools.vendors import Vendor, chosen, first_to_answer, without_none
from gateway.runtime.context import BuiltInContext

SECONDS = 55
MOST_BYTES = 20_000_000
ELEVENLABS_VOICE, ELEVENLABS_MODEL = "JBFqnCBsd6RMkjVDRZzb", "eleven_multilingual_v2"
ELEVENLABS_FORMATS = {"mp3": "mp3_44100_128", "opus": "opus_48000_64", "wav": "wav_24000"}
OPENAI_VOICE, OPENAI_MODEL = "alloy", "gpt-4o-mini-tts"
MIMES = {"mp3": "audio/mpeg", "opus": "audio/ogg", "aac": "audio/aac", "flac": "audio/flac", "wav": "audio/wav"}

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,99}$")]
Share = Annotated[float, Field(ge=0, le=1)]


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


@tool(category="media", capabilities=["tts"], read_only=True, open_world=True, timeout=2 * SECONDS + 10)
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
    tuning = without_none({"stability": stability, "similarity_boost": similarity_boost})
    project = context.turn_context.project

    async def speak(vendor: Vendor) -> File:
        configured = getattr(project.settings.tools.vendors, vendor.name).speak
        speech = Speech(text, voice, model or configured, speed, format, tuning)
        request = (_elevenlabs if vendor.name == "elevenlabs" else _openai)(vendor, speech)
        response = vendor.accepted(await vendor.send(*request, seconds=SECONDS, most_bytes=MOST_BYTES))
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


def _openai(vendor: Vendor, speech: Speech) -> SpeechRequest:
    if speech.tuning:
        raise vendor.failure(f"has no {' or '.join(speech.tuning)}. Leave that out")
    how = {"model": speech.model or OPENAI_MODEL, "voice": speech.voice or OPENAI_VOICE}
    body = {"input": speech.text, "speed": speech.speed, "response_format": speech.format, **how}
    return SpeechRequest("/audio/speech", {}, {"Authorization": f"Bearer {vendor.key}"}, {**body})
