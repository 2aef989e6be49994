"""The form in which a reviewer edits a call: one field for each argument, chosen by the tool's schema."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from gateway.core.text import visible
from gateway.core.tool.coercion import Shape, alternatives, types_of
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.core.yaml_text import dump_yaml, load_yaml

LONGEST_LINE = 80
_PROSE = ("body", "content", "description", "message", "text")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WHOLE = re.compile(r"[-+]?[0-9]{1,100}")

Control = Literal["line", "text", "number", "checkbox", "select", "yaml"]


@dataclass(frozen=True)
class Field:
    """The field of one argument. One that is `optional` may be left empty, and then has no value."""

    name: str
    control: Control
    value: JsonValue
    optional: bool
    description: str = ""
    options: Sequence[JsonValue] = ()

    @property
    def initial(self) -> str:
        """Its value as the control holds it."""
        if self.value is None:
            return ""
        if self.control == "yaml":
            return dump_yaml(self.value).removesuffix("...\n")
        if self.control in ("checkbox", "select"):
            return json.dumps(self.value)
        return str(self.value).removesuffix(".0") if isinstance(self.value, float) else str(self.value)

    @property
    def choices(self) -> dict[str, str]:
        """The label of each option, by what its control sends."""
        return {json.dumps(option): _label(option) for option in self.options}

    def read(self, typed: str) -> object:
        """Raises ValueError."""
        if self.control in ("line", "text"):
            return None if self.optional and not typed else typed
        if not typed.strip():
            if self.optional:
                return None
            raise ValueError("it needs a value")
        return _number(typed.strip()) if self.control == "number" else load_yaml(typed)


def fields_of(schema: Shape, arguments: Arguments, bound: Collection[str]) -> list[Field]:
    """An open schema allows arguments that it does not name, so those of the call are added."""
    properties = schema.get("properties", {})
    names = [name for name in {**properties, **arguments} if name not in bound]
    return [_field(name, properties.get(name, {}), schema, arguments.get(name)) for name in names]


def read_form(fields: Sequence[Field], typed: Mapping[str, str]) -> dict[str, object]:
    """The values of the fields that were changed. Raises `BadArguments`, with a fault for each that is unreadable."""
    values, faults = {}, []
    for field in (field for field in fields if field.name in typed):
        try:
            values[field.name] = field.read(typed[field.name])
        except ValueError as error:
            faults.append(f"{field.name}: {error}")
    if faults:
        raise BadArguments(*faults)
    return values


def placed(fields: Sequence[Field], error: BadArguments) -> dict[str, str]:
    """Its faults as sentences, by the name of their field. Those of the call as a whole are under no name."""
    sentences: dict[str, list[str]] = {}
    for fault in error.args:
        name = max((each.name for each in fields if fault.startswith((f"{each.name}:", f"{each.name}."))), default="")
        rest = fault[len(name) + 1 :] if name else fault
        text = f"At {rest}" if name and fault[len(name)] == "." else rest.strip()
        sentences.setdefault(name, []).append(f"{text[:1].upper()}{text[1:].removesuffix('.')}.")
    return {name: " ".join(each) for name, each in sentences.items()}


def _field(name: str, own: object, schema: Shape, value: JsonValue) -> Field:
    shapes = alternatives([own], schema)
    types = {kind for shape in shapes for kind in types_of(shape)}
    has_default = any(shape.get("default") is not None for shape in shapes)
    optional = "null" in types or not (name in schema.get("required", ()) or has_default)
    description = next((str(shape["description"]) for shape in shapes if shape.get("description")), "")
    options = _options(shapes)
    if options == [True, False] and not optional:
        control: Control = "checkbox"
    elif options and (value is None or value in options):
        control = "select"
    elif any(shape.get("type") for shape in shapes):
        control = _typed_control(name, types - {"null"}, value)
    else:
        control = _typed_control(name, {"string"} if isinstance(value, str) else set(), value)
    return Field(name, control, value, optional, description, options)


def _options(shapes: Sequence[Shape]) -> list[JsonValue]:
    """Every value that it may have, or none if they cannot be listed."""
    options: list[JsonValue] = []
    for shape in shapes:
        if "enum" in shape or "const" in shape:
            options += shape.get("enum", [shape.get("const")])
        elif (types := set(types_of(shape)) - {"null"}) == {"boolean"}:
            options += [True, False]
        elif types:
            return []
    return [option for option in options if option is not None]


def _typed_control(name: str, types: set[str], value: JsonValue) -> Control:
    if types and types <= {"integer", "number"}:
        return "number"
    if "string" not in types or not isinstance(value, str | None):
        return "yaml"
    is_long = name in _PROSE or len(value or "") > LONGEST_LINE or not (value or "").isprintable()
    return "text" if is_long else "line"


def _number(typed: str) -> int | float:
    """A comma is refused, since 1,500 is another number in another country."""
    if not _NUMBER.fullmatch(typed):
        raise ValueError("write a number, such as 1500 or 12.5")
    return int(typed) if _WHOLE.fullmatch(typed) else float(typed)


def _label(option: JsonValue) -> str:
    if isinstance(option, bool):
        return "Yes" if option else "No"
    return visible(option if isinstance(option, str) else json.dumps(option, ensure_ascii=False))
