"""A seed's `voice`."""

import contextlib
from importlib.util import find_spec
from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from gateway.core.names import Names, locate
from gateway.core.settings import OrOff, Settings, switch
from gateway.llm.client.settings import LOCAL, ModelSettings, lacks_provider


class AudioModel(ModelSettings):
    @field_validator("temperature", "max_tokens", "context_window")
    @classmethod
    def _not_for_audio(cls, value: object) -> object:
        raise ValueError("only a chat model has a use for this. Remove it")


class Transcriber(AudioModel):
    @field_validator("name")
    @classmethod
    def _can_be_found(cls, name: str, info: ValidationInfo) -> str:
        """In place of a chat model's check, since a local one is a folder or one of faster-whisper's names."""
        hosted = "PROVIDER/NAME, such as `transcribe: openai/gpt-transcribe`"
        provider, _, source = name.partition("/")
        if provider.lower() != LOCAL:
            return _hosted(name, info, f"Write `local`, or {hosted}")
        if not find_spec("faster_whisper"):
            raise ValueError(f"to transcribe on this machine, run `pip install 'seedgate[voice]'`. Or write {hosted}")
        with contextlib.suppress(OSError):
            if source and isinstance(info.context, Names) and (path := locate(info.context.folder, source)).is_dir():
                source = str(path)
        return f"{LOCAL}/{source}" if source else LOCAL

    @field_validator("price")
    @classmethod
    def _only_for_hosted(cls, price: object, info: ValidationInfo) -> object:
        if info.data.get("name", "").partition("/")[0] == LOCAL:
            raise ValueError("transcription on this machine is never charged. Remove this")
        return price


class Speaker(AudioModel):
    voice: str = "alloy"
    """The provider's name for a voice."""

    @field_validator("name")
    @classmethod
    def _can_be_found(cls, name: str, info: ValidationInfo) -> str:
        advice = "Write PROVIDER/NAME, or openai/NAME with `api_base` for a speech server of your own"
        return _hosted(name, info, advice)


def _hosted(name: str, info: ValidationInfo, advice: str) -> str:
    if name.partition("/")[0].lower() == LOCAL or lacks_provider(name, info):
        raise ValueError(f"`{name}` names no provider that litellm knows. {advice}")
    return name


class Voice(Settings):
    transcribe: Transcriber = Field(default=LOCAL, validate_default=True)
    """The model that transcribes voice notes."""
    speak: OrOff[Speaker] = None
    """The model that speaks answers."""

    @property
    def models(self) -> list[AudioModel]:
        return [model for model in (self.transcribe, self.speak) if model]


VoiceOrOff = Annotated[
    Voice | None, switch("write true, false, or `transcribe: MODEL` and `speak: MODEL` on lines below")
]
