"""`output`: an answer that has to fit a type."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from gateway.app.sdk.errors import OutputError
from gateway.core.errors import ConfigError
from gateway.core.tool.signature import faults_in

_FENCED = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)


class Shape:
    """The type that an answer must fit. The schema goes into the prompt, which works with every model."""

    def __init__(self, output: Any) -> None:
        advice = "`output` takes a pydantic model, a dataclass or another type, such as list[int]"
        if isinstance(output, Mapping | str):
            raise ConfigError(f"{advice}.")
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(output)
            schema = json.dumps(self._adapter.json_schema())
        except (PydanticUserError, TypeError) as error:
            raise ConfigError(f"{advice}: {str(error).splitlines()[0]}") from None
        self.type = output
        self.instruction = f"Give your final answer as JSON that fits this JSON Schema, and nothing else:\n{schema}"

    def parse(self, text: str) -> Any:
        """Models like to put JSON in a code block."""
        fenced = None if text.startswith(("{", "[", '"')) else _FENCED.search(text)
        try:
            return self._adapter.validate_json(fenced[1] if fenced else text)
        except ValidationError as error:
            raise OutputError(faults_in(error), text) from None

    def objection(self, text: str) -> str | None:
        try:
            self.parse(text)
        except OutputError as error:
            return f"{error}. Answer again, with the corrected JSON alone."
        return None
