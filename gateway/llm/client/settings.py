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
    """A model's price, in dollars for a million tokens."""

    input: Annotated[float, Field(ge=0)]
    """The price of input."""
    output: Annotated[float, Field(ge=0)]
    """The price of output."""
    cached: Annotated[float, Field(ge=0)] | None = None
    """The price of cached input. Unset, it is that of `input`."""


class ModelSettings(Settings):
    """A model's settings."""

    bare = "name"

    name: str
    """A name that litellm knows, `local` or `local/SOURCE`."""
    api_base: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    """The server's address, if it is not the provider's."""
    api_key: SecretStr | None = None
    """The key. Unset, it is the provider's usual variable."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """The sampling temperature."""
    max_tokens: Count | None = None
    """The longest reply."""
    context_window: Annotated[int, Field(ge=512)] | None = None
    """The window in tokens. Unset, it is what litellm lists, or else 32,000."""
    timeout: Duration = DEFAULT_TIMEOUT
    """How long the model may be silent, before or during its answer. Unset, `local` gets 10 minutes."""
    price: Price | None = None
    """Dollars for a million tokens. Unset, it is what litellm lists."""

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
