"""JSON Schemas of the two files, for editors.

Pydantic's own describe a value once it has been read. These describe it as it is written: a scalar may be quoted or
a variable, an empty value is unset, and one item is a list. They know keys and shapes, and leave the rest to `check`.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, JsonValue, PlainValidator
from pydantic.fields import FieldInfo

from channels import platforms
from gateway.config.descriptions import description
from gateway.config.gateway_file import GatewayFile
from gateway.config.security import ListedGuardrail
from gateway.config.seed_file import SeedFile
from gateway.core.clock import parse_duration
from gateway.core.notices import NOTICES
from gateway.core.settings import AnyCase
from gateway.security.guard.rules import Tier
from gateway.security.guardrails.packs import PACKS

Shape = dict[str, Any]

FILES: dict[str, type[BaseModel]] = {"gateway": GatewayFile, "seed": SeedFile}

_WIDTH = 140
_SCALAR: Shape = {"type": ["string", "number", "boolean"]}
_UNSET: Shape = {"$ref": "#/definitions/unset"}
_SPACED_ADDRESS: Shape = {"type": "object", "maxProperties": 1}  # as YAML reads `work: C012`
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_TRUTHS = ("true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0")
_SHORTHANDS = ("on", "off", "auto", "all", "light", "full", "frozen")


def schema_text(kind: str) -> str:
    return _laid_out(schema_of(kind), "") + "\n"


def schema_of(kind: str) -> Shape:
    builder = _Builder()
    root = builder.keys(FILES[kind])
    if "accounts" in root["properties"]:
        root["properties"]["accounts"] = _either(builder.accounts(), _UNSET)
    root["properties"]["wording"] = _wording()
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"Seedgate {kind} file"}
    return head | root | {"definitions": dict(sorted(builder.definitions.items()))}


class _Builder:
    def __init__(self) -> None:
        self._names: dict[type[BaseModel], str] = {}
        self.definitions: dict[str, Shape] = {
            "unset": _either({"type": "null"}, {"type": "string", "pattern": r"\$\{|^\s*$"}),
            "number": {"type": ["number", "string"], "pattern": r"^\s*[-+]?[0-9_.]+([eE][-+]?[0-9]+)?\s*$"},
            "switch": _either({"type": "boolean"}, {"enum": [0, 1]}, _any_case(_TRUTHS)),
        }

    def keys(self, model: type[BaseModel]) -> Shape:
        fields = model.model_fields.items()
        properties = {field.alias or name: self._setting(model, name) for name, field in fields}
        required = [field.alias or name for name, field in fields if field.is_required()]
        is_open = model.model_config.get("extra") != "forbid"
        shape = {"type": "object", "properties": properties, "additionalProperties": is_open}
        return shape | ({"required": required} if required else {})

    def accounts(self) -> Shape:
        """An account has the keys of its `platform`, or else of the platform that it is named after."""
        known = {name: found.settings for name in platforms.names() if (found := platforms.find(name))}
        for name, settings in known.items():
            self.definitions[name] = self.keys(settings)
            self.definitions[name]["properties"]["platform"] = {}
        says: Shape = {"required": ["platform"]}
        cases = [{"if": says | {"properties": {"platform": _any_case([name])}}, "then": _ref(name)} for name in known]
        self.definitions["account"] = {"properties": {"platform": {"examples": list(known)}}, "allOf": cases}
        named = {name: {"if": says, "then": _ref("account"), "else": _ref(name)} for name in known}
        return {"type": "object", "properties": named, "additionalProperties": _ref("account")}

    def _setting(self, model: type[BaseModel], name: str) -> Shape:
        field, text = model.model_fields[name], description(model, name)
        return ({"description": text} if text else {}) | self._value(field.rebuild_annotation()) | _default(field)

    def _value(self, annotation: object) -> Shape:
        return _either(self._shape(annotation), _UNSET)

    def _shape(self, annotation: object) -> Shape:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation is JsonValue or annotation is Any:
            return {}
        if origin is Annotated:
            return self._annotated(arguments[0], list(flattened(arguments[1:])))
        if origin in (Union, UnionType):
            return _either(*(self._shape(each) for each in arguments if each is not NoneType))
        if origin is Literal:
            return _either({"enum": list(arguments)}, _any_case(list(map(str, arguments))))
        if origin in (tuple, list, frozenset):
            return _either({"type": "array", "items": self._value(arguments[0])}, self._shape(arguments[0]))
        if origin in (dict, Mapping):
            return {"type": "object", "additionalProperties": self._value(arguments[1])}
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return self._model(annotation)
        return _scalar(annotation)

    def _annotated(self, inner: object, notes: Sequence[object]) -> Shape:
        if any(isinstance(note, PlainValidator) for note in notes):
            return self._read_by_hand(inner)
        bounds = {word: getattr(note, key) for note in notes for key, word in _BOUNDS.items() if hasattr(note, key)}
        shape = {"allOf": [self._shape(inner), bounds]} if bounds else self._shape(inner)
        for reader in (note.func for note in notes if isinstance(note, BeforeValidator) and note is not AnyCase):
            if reader is parse_duration:
                shape = {"type": ["string", "number"], "examples": ["30s", "15m", "24h", "7d"]}
            elif words := shorthands(reader):
                shape = _either(shape, _SCALAR | {"examples": words})
        return shape

    def _read_by_hand(self, kind: object) -> Shape:
        if kind is Tier:
            return self._shape(Literal[tuple(tier.written for tier in Tier)])
        if kind is not ListedGuardrail:
            return _either(_SCALAR, _SPACED_ADDRESS)
        packs = {name: self.keys(pack.options) for name, pack in PACKS.items()}
        for name, shape in packs.items():
            shape["properties"]["name"] = _either({"const": name}, _any_case([name]))
        named = {"type": "object", "properties": {"name": _SCALAR}, "additionalProperties": False}
        return _either(_SCALAR | {"examples": list(PACKS)}, named, *packs.values())

    def _model(self, model: type[BaseModel]) -> Shape:
        if model not in self._names:
            name = self._names[model] = f"{model.__module__.rpartition('.')[2]}.{model.__name__}"
            shape = self.keys(model)
            bare = getattr(model, "bare", None)
            self.definitions[name] = _either(shape, {"allOf": [_SCALAR, shape["properties"][bare]]}) if bare else shape
        return _ref(self._names[model])


def _wording() -> Shape:
    """Each notice's default shows its placeholders."""
    notices = {key: {"default": text} for key, text in NOTICES.items()}
    return {"type": ["object", "null"], "properties": notices, "additionalProperties": False}


def _scalar(kind: object) -> Shape:
    if kind is bool:
        return _ref("switch")
    if kind in (int, float, Decimal):
        return _ref("number")
    return _SCALAR


def shorthands(reader: Callable[..., object]) -> list[str]:
    """The words that a validator takes in place of the full form. It shows that by giving something else for them."""

    def is_shorthand(word: str) -> bool:
        try:
            return reader(word) not in (word, [word])
        except ValueError:
            return False

    return list(filter(is_shorthand, _SHORTHANDS))


def flattened(notes: Sequence[object]) -> Iterator[object]:
    for note in notes:
        yield from note.metadata if isinstance(note, FieldInfo) else [note]


def _default(field: FieldInfo) -> Shape:
    return {"default": field.default} if type(field.default) in (str, int, float, bool) else {}


def _any_case(words: Sequence[str]) -> Shape:
    """JSON Schema's patterns have no flag for it."""
    spelt = (re.sub(r"[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spelt)})$"}


def _either(*shapes: Shape) -> Shape:
    flat = [each for shape in shapes for each in (shape["anyOf"] if shape.keys() == {"anyOf"} else [shape])]
    distinct = [shape for index, shape in enumerate(flat) if shape not in flat[:index]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _laid_out(value: object, indent: str) -> str:
    """JSON in which whatever is short stays on one line. Indented throughout, a schema has thousands."""
    if len(line := json.dumps(value)) <= _WIDTH or not isinstance(value, dict | list):
        return line
    inner = f"{indent}  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


def _ref(name: str) -> Shape:
    return {"$ref": f"#/definitions/{name}"}
