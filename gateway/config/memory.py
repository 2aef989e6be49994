"""The keys of memory and knowledge, and of the embeddings that serve both."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, field_validator
from yarl import URL

from gateway.core.names import Names, RelativePath, locate
from gateway.core.settings import AnyCase, Many, OnOrOff, OrOff, Settings
from gateway.llm.client.settings import LOCAL, ModelSettings, lacks_provider
from gateway.llm.media.reader import SUFFIXES

AUTO = "auto"
TOKENIZER_FILE, ONNX_FILE = "tokenizer.json", "model.onnx"


class EmbeddingModel(ModelSettings):
    """The `embeddings` setting. `auto` follows the chat model's provider."""

    @field_validator("name")
    @classmethod
    def _can_be_found(cls, name: str, info: ValidationInfo) -> str:
        """In place of a chat model's check, since a local one is a folder and no GGUF file."""
        provider, _, source = name.partition("/")
        if name.lower() in (AUTO, LOCAL):
            return name.lower()
        if not isinstance(info.context, Names):
            return name
        if provider.lower() == LOCAL:
            folder = locate(info.context.folder, source)
            if not all((folder / file).is_file() for file in (TOKENIZER_FILE, ONNX_FILE)):
                raise ValueError(f"after `local/`, write a folder that holds {ONNX_FILE} and {TOKENIZER_FILE}")
            return f"{LOCAL}/{folder}"
        if lacks_provider(name, info):
            example = "such as openai/text-embedding-3-small"
            raise ValueError(f"`{name}` names no provider that litellm knows. Write local, off, or a model {example}")
        return name

    @field_validator("temperature", "max_tokens", "context_window")
    @classmethod
    def _not_for_embeddings(cls, value: object) -> object:
        raise ValueError("only a chat model has a use for this. Remove it")

    @field_validator("api_base", "api_key", "timeout", "price")
    @classmethod
    def _only_for_hosted(cls, value: object, info: ValidationInfo) -> object:
        if info.data.get("name", "").partition("/")[0] in (AUTO, LOCAL):
            raise ValueError("only a hosted model has a use for this. Remove it, or name one as PROVIDER/NAME")
        return value


def _server(address: SecretStr) -> SecretStr:
    try:
        url = URL(address.get_secret_value())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
        raise ValueError("write a Chroma server's address, such as http://chroma:8000, or leave it empty")
    return address


class Mechanisms(Settings):
    novelty: bool = True
    """What is new lasts longer."""
    source_decay: bool = True
    """The model's notes fade sooner than people's words."""
    suppression: bool = True
    """Recalling a memory weakens similar ones."""
    mood_drift: bool = True
    """Recalling a memory moves its mood towards the present one."""


class Memory(Settings):
    bare = "scope"

    scope: Annotated[Literal["person", "conversation", "seed"], AnyCase] = "person"
    """Who shares a memory."""
    budget: Annotated[int, Field(ge=100, le=100_000)] = 4000  # characters
    """How many characters a turn may recall."""
    mechanisms: OnOrOff[Mechanisms] = Field(default_factory=Mechanisms)
    """How memories fade. They need `cognition: full`."""

    @property
    def asks_for_mechanisms(self) -> bool:
        return bool(self.mechanisms) and "mechanisms" in self.model_fields_set


def _documents(path: Path) -> Path:
    try:
        is_folder, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise ValueError(f"`{path}` cannot be read: {error.strerror}") from None
    if not (is_folder or is_file):
        hint = f": did you mean `../{path.name}`?" if os.path.lexists(path.parent.parent / path.name) else ""
        raise ValueError(f"there is no `{path}`. Name a file or a folder, relative to this file{hint}")
    if is_file and path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"`{path.name}` is no document. The kinds are: {', '.join(SUFFIXES)}")
    return path.resolve()


def _web_address(address: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@<>]+(/[^\s<>]*)?", address):
        raise ValueError("write the address under which people open these files, such as https://wiki.example.org/")
    return address


class KnowledgeSource(Settings):
    """A file or a folder of `knowledge`."""

    bare = "path"

    path: Annotated[RelativePath, AfterValidator(_documents)]
    """The file or folder."""
    url: Annotated[str, AfterValidator(_web_address)] | None = None
    """Where it is published, so that citations have links."""


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


Embeddings = OrOff[EmbeddingModel]
ChromaServer = Annotated[SecretStr, AfterValidator(_server)]
MemoryOrOff = OnOrOff[Memory]
Knowledge = Many[Annotated[KnowledgeSource, BeforeValidator(_as_text)]]
