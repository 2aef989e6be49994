"""A fault in a file, with where it is and what to write instead."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gateway.core.errors import ConfigError
from gateway.core.secrets import Secrets
from gateway.core.settings import EMPTY, nearest, suggest
from gateway.security.guardrails.sensitive import find_sensitive

Location = tuple[str | int, ...]
Findings = Iterator[tuple[Location, str]]
"""What a check yields: where each problem is, and what to write instead."""

_ADVICE = {
    "bool_parsing": "write true or false",
    "bool_type": "write true or false",
    "decimal_parsing": "write a number, with a point for decimals",
    "decimal_type": "write one number",
    "dict_type": "write `key: value` lines here",
    "float_parsing": "write a number, with a point for decimals",
    "float_type": "write one number",
    "int_parsing": "write a whole number",
    "int_type": "write one whole number",
    "string_type": "write one piece of text. Put it in quotes if it holds `: ` or starts with [ or {",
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
        return " ".join(": ".join(filter(None, (place, field, self.problem))).split())

    def masked(self, secrets: Secrets) -> "Fault":
        """A token that was pasted in the wrong place is no known secret, so it is masked for how it looks."""

        def mask(text: str) -> str:
            return Secrets(text[found.start : found.end] for found in find_sensitive(text)).mask(secrets.mask(text))

        location = tuple(mask(part) if isinstance(part, str) else part for part in self.location)
        return replace(self, location=location, problem=mask(self.problem))


class Faults(ConfigError):
    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(dict.fromkeys(faults), key=lambda fault: (len(fault.file.parts), fault.file, fault.line))
        super().__init__("\n".join(map(str, self.faults)))


def shown(path: Path) -> str:
    """As short as it can be without leaving the working directory."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def explain(errors: Sequence[ErrorDetails], model: type[BaseModel], accounts: Collection[str]) -> Findings:
    """pydantic's complaints in the config's terms. A misspelt key is one fault, and not a missing one as well."""
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    meant = {(*at[:-1], _meant(model, at, accounts)) for at in unknown}
    for error in errors:
        if error["type"] == "extra_forbidden":
            yield _unknown_key(model, error["loc"], accounts)
        elif error["type"] != "missing" or error["loc"] not in meant:
            yield error["loc"], _advice(error, model)


def _meant(model: type[BaseModel], at: Location, accounts: Collection[str]) -> str | None:
    key, keys = str(at[-1]).partition(":")[0], _keys_at(model, at[:-1])
    return "address" if key in accounts and "address" in keys else nearest(key, keys)


def _unknown_key(model: type[BaseModel], at: Location, accounts: Collection[str]) -> tuple[Location, str]:
    within, key = at[:-1], str(at[-1])
    if key in accounts and _meant(model, at, accounts) == "address":
        return within, f"write {key}:ID, with no space after the colon"
    if not re.fullmatch(r"[\w -]{1,24}", key):  # it holds a value, which may be a token
        start = re.split(r"[^A-Za-z_]", key[:12])[0]
        return (*within, f"{start}…"), "write `key: value`, with a space after the colon"
    return at, f"unknown key. {suggest(key, _keys_at(model, within), 'keys here')}"


def _advice(error: ErrorDetails, model: type[BaseModel]) -> str:
    if error["input"] is EMPTY:
        return "this is empty, which does not mean everyone or everything. Fill it in"
    if error["input"] is None:
        return "this is empty. Fill it in, or remove it"
    match error["type"]:
        case "missing":
            return f"this is missing or empty. Add `{error['loc'][-1]}: …`"
        case "model_type":
            return f"write `key: value` lines here. The keys are: {', '.join(_keys_at(model, error['loc']))}"
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error":
            return f"write {error['ctx']['expected']}".replace("'", "")
        case "string_pattern_mismatch" if "https?" in error["ctx"]["pattern"]:
            return "write an address that starts with http:// or https://"
    return _ADVICE.get(error["type"]) or error["msg"].replace("Input should be", "write a value that is")


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    return [key for owner in _models_at(model, location) for key in _fields(owner)]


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
