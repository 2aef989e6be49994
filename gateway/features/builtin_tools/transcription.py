"""`speech_to_text`."""

import base64
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue

from gateway.core.decoding import media_type
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.execution import LONGEST_RESULT
from gateway.features.builtin_tools.access import egress_policy
from gateway.features.builtin_tools.requirements import LISTENERS
from gateway.features.builtin_tools.vendors import (
    Vendor,
    chosen,
    first_to_answer,
    rows_at,
    text_at,
    value_at,
    without_none,
)
from gateway.runtime.context import BuiltInContext

SECONDS = 90
MOST_BYTES = 25_000_000  # OpenAI's limit
MODELS = {"openai": "gpt-transcribe", "deepgram": "nova-3", "whisper": "whisper-1"}
OPENAI_DIARIZING = "gpt-4o-transcribe-diarize"
TAKES_LANGUAGES = "gpt-transcribe"  # the others take one `language`
TAKE_KEYWORDS = ("nova-2", "enhanced", "base")  # Deepgram's older models refuse `keyterm`
# OpenAI tells a format by the file's name.
ENDINGS = {"mpeg": "mp3", "mp3": "mp3", "mp4": "mp4", "m4a": "m4a", "ogg": "ogg", "opus": "ogg", "wave": "wav"}


class Recording(NamedTuple):
    audio: bytes
    mime: str
    language: str | None
    prompt: str | None
    model: str | None
    diarize: bool


@tool(category="media", capabilities=["stt"], read_only=True, open_world=True, timeout=2 * SECONDS)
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
        return await (_deepgram if vendor.name == "deepgram" else _openai_style)(vendor, recording)

    return await first_to_answer(vendors, transcribe) or "No words were heard."


async def _download(context: BuiltInContext, url: str) -> bytes:
    from gateway.security.egress.client import fetch

    response = await fetch(url, egress_policy(context.turn_context.project), most_bytes=MOST_BYTES, seconds=60)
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


async def _openai_style(vendor: Vendor, recording: Recording) -> str:
    from aiohttp import FormData

    model = recording.model or (OPENAI_DIARIZING if recording.diarize else MODELS[vendor.name])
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
    answer = vendor.parsed(await vendor.send("/audio/transcriptions", None, headers, await payload.as_bytes(), SECONDS))
    return _by_speaker(answer, "segments", "text") if recording.diarize else text_at(answer, "text", LONGEST_RESULT)


async def _deepgram(vendor: Vendor, recording: Recording) -> str:
    language = {"language": recording.language} if recording.language else {"detect_language": "true"}
    speakers = {"diarize_model": "latest", "utterances": "true"} if recording.diarize else {}
    terms = [term.strip() for term in (recording.prompt or "").split(",") if term.strip()]
    model = recording.model or MODELS["deepgram"]
    query = {
        "model": model,
        "smart_format": "true",
        "keywords" if model.startswith(TAKE_KEYWORDS) else "keyterm": terms,
    }
    headers = {"Authorization": f"Token {vendor.key}", "Content-Type": recording.mime}
    response = await vendor.send(
        "/v1/listen", {**query, **language, **speakers}, headers, recording.audio, SECONDS, MOST_BYTES
    )
    answer = vendor.parsed(response)
    if recording.diarize:
        return _by_speaker(answer, "results.utterances", "transcript")
    readings = (each for channel in rows_at(answer, "results.channels") for each in rows_at(channel, "alternatives"))
    return text_at(next(readings, None), "transcript", LONGEST_RESULT)


def _by_speaker(answer: JsonValue, path: str, text: str) -> str:
    parts = rows_at(answer, path)
    return "\n".join(f"Speaker {value_at(part, 'speaker')}: {text_at(part, text, LONGEST_RESULT)}" for part in parts)
