"""The keys of a model, wherever one is named."""

import contextlib
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from gateway.core.names import Names, locate
from gateway.core.settings import Count, Duration, Settings
from gateway.llm.client.sdk import has_provider
from gateway.llm.local.errors import LocalModelError
from gateway.llm.local.source import HubModel

LOCAL = "local"
DEFAULT_TIMEOUT = 55  # so that people hear within a minute of a model that hangs


class Price(Settings):
    """A model's price. In dollars for a million tokens. `cached` is for input that the provider's cache served."""

    input: Annotated[float, Field(ge=0)]
    output: Annotated[float, Field(ge=0)]
    cached: Annotated[float, Field(ge=0)] | None = None


class ModelSettings(Settings):
    """A model's settings.

    `timeout` is how long the model may be silent: before it answers, or between the parts of a stream.
    """

    bare = "name"

    name: str
    api_base: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    api_key: SecretStr | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Count | None = None
    context_window: Annotated[int, Field(ge=512)] | None = None
    timeout: Duration = DEFAULT_TIMEOUT
    price: Price | None = None

    @field_validator("name")
    @classmethod
    def _can_be_found(cls, name: str, info: ValidationInfo) -> str:
        if name.lower() == LOCAL:
            return LOCAL
        if not isinstance(info.context, Names):
            return name
        if (source := name.removeprefix(f"{LOCAL}/")) != name:
            is_chat_model = cls is ModelSettings  # other kinds are no GGUF files, and find their own
            return f"{LOCAL}/{_located(source, info.context.folder)}" if is_chat_model else name
        if lacks_provider(name, info):
            example = "such as openai/gpt-5.4-mini, or openai/NAME with `api_base` for any compatible server"
            raise ValueError(f"`{name}` names no provider that litellm knows. Write PROVIDER/NAME, {example}")
        return name

    @field_validator("api_base", "api_key")
    @classmethod
    def _not_for_local(cls, value: object, info: ValidationInfo) -> object:
        if info.data.get("name", "").partition("/")[0] == LOCAL:
            raise ValueError("the embedded model has no use for this. Remove it, or name the model as openai/NAME")
        return value

    @property
    def is_local(self) -> bool:
        return self.name.partition("/")[0] == LOCAL

    @property
    def local_source(self) -> str | None:
        return self.name.partition("/")[2] or None


def lacks_provider(name: str, info: ValidationInfo) -> bool:
    is_checked = not isinstance(info.context, Names) or info.context.checks_models
    return name.endswith("/") or (is_checked and not has_provider(name))


def _located(source: str, folder: Path) -> str:
    """A GGUF file is relative to the file that names it. Anything else has to be a name on Hugging Face."""
    with contextlib.suppress(OSError):
        if (path := locate(folder, source)).is_file():
            return str(path)
    try:
        HubModel.parse(source)
    except LocalModelError as error:
        raise ValueError(str(error)) from None
    return source
