"""From a voice note to text, and from an answer to a voice note."""

import asyncio
import logging
import textwrap

from channels.content import File
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from gateway.agent.loop.prompt import size
from gateway.core.child_process import Unreadable, in_child
from gateway.core.decoding import media_type
from gateway.core.errors import ActionError
from gateway.core.secrets import Secrets
from gateway.llm.client import failures
from gateway.llm.client.backends import reported_usage
from gateway.llm.client.client import connection
from gateway.llm.client.meter import Metering
from gateway.llm.client.pool import LOCAL_TIMEOUT
from gateway.llm.client.sdk import litellm, load_litellm
from gateway.llm.media.settings import AudioModel, Speaker, Transcriber, Voice

log = logging.getLogger(__name__)

WHISPER = "gateway.llm.media.whisper"
DEFAULT_WHISPER = "base"
LONGEST_DOWNLOAD = 3600
LONGEST_SPEECH = 4000  # characters: OpenAI takes 4,096
SPOKEN_TOKENS = 1000  # what a budget reserves for a voice note
_NAMES = {"audio/ogg": "answer.ogg", "audio/wav": "answer.wav"}
_loaded: set[str] = set()


async def prepare(voice: Voice) -> None:
    """So that a local model's download, or its wrong name, shows at the start, and not in somebody's turn."""
    source = voice.transcribe.local_source or DEFAULT_WHISPER
    if not voice.transcribe.is_local or source in _loaded:
        return
    log.info("Loading the speech model %s. The first time, it is downloaded.", source)
    try:
        await in_child(WHISPER, b"", source, seconds=LONGEST_DOWNLOAD, downloads=True)
    except Unreadable:
        advice = "The log has the cause. Check the name and the network, or write `transcribe: local/FOLDER`"
        raise ActionError(f"voice: the speech model `{source}` could not be loaded. {advice}.") from None
    _loaded.add(source)


async def transcribe(model: Transcriber, name: str, audio: bytes, secrets: Secrets, metering: Metering) -> str:
    if model.is_local:
        seconds = model.timeout if "timeout" in model.model_fields_set else LOCAL_TIMEOUT
        source = model.local_source or DEFAULT_WHISPER
        text = (await in_child(WHISPER, audio, source, seconds=seconds, downloads=True)).decode()
    else:
        await load_litellm()
        try:
            async with metering("transcription", model, SPOKEN_TOKENS) as report, asyncio.timeout(model.timeout):
                response = await litellm().atranscription(**connection(model), file=(name, audio))
                text = response.text or ""
                report(reported_usage(response, written=_tokens(text)))
        except Exception as error:  # litellm's errors have no common base
            _note_failure(model, error, secrets)
            raise Unreadable("it could not be transcribed. Try again, or type it") from None
    if not text.strip():
        raise Unreadable("I heard no words in it")
    return secrets.mask(text.strip())


async def speak(model: Speaker, markdown: str, secrets: Secrets, metering: Metering) -> File | None:
    """None if the model fails. The format is the provider's own choice, since no one format is offered by all."""
    words = await asyncio.to_thread(_spoken, markdown)
    await load_litellm()
    try:
        async with metering("speech", model, _tokens(words)) as report, asyncio.timeout(model.timeout):
            response = await litellm().aspeech(**connection(model), input=words, voice=model.voice)
            report(reported_usage(response, read=_tokens(words)))
            audio: bytes = response.content
    except Exception as error:
        _note_failure(model, error, secrets, words)
        return None
    mime = found if (found := media_type(audio)) in _NAMES else "audio/mpeg"
    return File(name=_NAMES.get(mime, "answer.mp3"), data=audio, mime=mime, voice=True) if audio else None


def _tokens(text: str) -> int:
    return size([{"content": text}])


def _spoken(markdown: str) -> str:
    text = plain(parse(markdown))
    return text if len(text) <= LONGEST_SPEECH else textwrap.wrap(text[: LONGEST_SPEECH + 1], LONGEST_SPEECH)[0]


def _note_failure(model: AudioModel, error: Exception, secrets: Secrets, *sent: str) -> None:
    log.warning("%s failed: %s", model.name, secrets.mask(failures.describe(error, sent)))
