"""A fault in a file, with where it is and what to write instead."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gateway.basics.errors import ConfigError
from gateway.basics.settings import EMPTY, suggest

Location = tuple[str | int, ...]

_ADVICE = {
    "bool_parsing": "write true or false",
    "bool_type": "write true or false",
    "decimal_parsing": "write a number, with a point for decimals",
    "dict_type": "write `key: value` lines here",
    "float_parsing": "write a number, with a point for decimals",
    "int_parsing": "write a whole number",
    "model_type": "write `key: value` lines here",
    "string_type": "write text here. Put it in quotes if it holds `: ` or starts with [ or {",
    "too_short": "this is empty. List at least one",
}


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int
    location: Location
    problem: str

    def __str__(self) -> str:
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.location)[1:]
        place = shown(self.file) + (f":{self.line}" if self.line else "")
        return ": ".join(filter(None, (place, field, self.problem)))


class Faults(ConfigError):
    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(dict.fromkeys(faults), key=lambda fault: (len(fault.file.parts), fault.file, fault.line))
        super().__init__("\n".join(map(str, self.faults)))


def shown(path: Path) -> str:
    """As short as it can be without leaving the working directory."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    """pydantic's complaint in the config's terms. It never repeats the value, which may be a token."""
    if error["input"] is EMPTY:
        return "this is empty, which does not mean everyone or everything. Fill it in, or remove the key"
    match error["type"]:
        case "extra_forbidden":
            keys = [key for owner in _models_at(model, error["loc"][:-1]) for key in _fields(owner)]
            return f"unknown key. {suggest(str(error['loc'][-1]), keys, 'keys here')}"
        case "missing":
            return f"this is missing or empty. Add `{error['loc'][-1]}: …`"
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error":
            return f"write {error['ctx']['expected']}".replace("'", "")
        case "string_pattern_mismatch" if "https?" in error["ctx"]["pattern"]:
            return "write an address that starts with http:// or https://"
    return _ADVICE.get(error["type"]) or error["msg"].replace("Input should be", "write a value that is")


def _fields(model: type[BaseModel]) -> dict[str, object]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _models_at(model: type[BaseModel], location: Location) -> list[type[BaseModel]]:
    models, in_mapping = [model], False
    for part in location:
        if in_mapping or isinstance(part, int):  # a name or an index, not a field
            in_mapping = False
            continue
        annotations = [_fields(owner).get(part) for owner in models]
        in_mapping = any(getattr(annotation, "__origin__", None) is dict for annotation in annotations)
        models = [inner for annotation in annotations for inner in _models_in(annotation)]
    return models
