from typing import Annotated

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from gateway.basics.names import Names
from gateway.basics.settings import Count, Duration, Settings

LOCAL = "local"


class ModelSettings(Settings):
    bare = "name"

    name: str
    api_base: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    api_key: SecretStr | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Count | None = None
    context_window: Annotated[int, Field(ge=512)] | None = None
    timeout: Duration = 120

    @field_validator("name")
    @classmethod
    def _locate_file(cls, name: str, info: ValidationInfo) -> str:
        """A GGUF file is relative to the file that names it."""
        source = name.removeprefix(f"{LOCAL}/")
        if source != name and isinstance(info.context, Names) and (path := info.context.folder / source).is_file():
            return f"{LOCAL}/{path}"
        return LOCAL if name.lower() == LOCAL else name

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
