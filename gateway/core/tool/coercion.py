"""Reads a list, object, number or flag that a model wrote as a string, where the schema allows no string."""

import contextlib
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

Shape = Mapping[str, Any]

MOST_SHAPES = 100  # for one value: a stranger may have written the schema
_COMBINATIONS = ("anyOf", "oneOf", "allOf")
_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_WORDS = {"true": True, "false": False, "null": None, "none": None}


def coerced(value: Any, schema: Shape) -> Any:
    """Whatever cannot be read so is left as it is, for validation to name."""

    def read(value: Any, schemas: Iterable[object]) -> Any:
        shapes = alternatives(schemas, schema)
        if isinstance(value, str):
            value = _parsed(value, {kind for shape in shapes for kind in types_of(shape)})
        if isinstance(value, dict) and shapes:
            return {key: read(item, [_of_key(shape, key) for shape in shapes]) for key, item in value.items()}
        if isinstance(value, list) and shapes:
            return [read(item, [_of_item(shape, n) for shape in shapes]) for n, item in enumerate(value)]
        return value

    return read(value, [schema])


def _parsed(text: str, types: set[str]) -> object:
    if not types or "string" in types:
        return text
    with contextlib.suppress(ValueError):
        word = text.strip().lower()
        value = _WORDS[word] if word in _WORDS else json.loads(text)
        if isinstance(value, float) and not math.isfinite(value):
            return text
        if isinstance(value, float) and value.is_integer() and "number" not in types:
            value = int(value)
        if _type_of(value) in types or (_type_of(value) == "integer" and "number" in types):
            return value
    return text


def alternatives(schemas: Iterable[object], root: Shape) -> list[Shape]:
    """These schemas, and all that they refer to or combine. None at all if there are too many to tell."""
    shapes: dict[int, Shape] = {}
    pending = list(schemas)
    while pending:
        if isinstance(shape := pending.pop(), dict) and id(shape) not in shapes:
            shapes[id(shape)] = shape
            pending += [_referred(shape, root), *(each for key in _COMBINATIONS for each in _listed(shape.get(key)))]
        if len(shapes) + len(pending) > MOST_SHAPES:
            return []
    return list(shapes.values())


def _referred(shape: Shape, root: Shape) -> object:
    start, *path = str(shape.get("$ref", "")).split("/")
    target: object = root if start == "#" else None
    for key in path:
        target = target.get(key) if isinstance(target, dict) else None
    return target


def types_of(shape: Shape) -> list[str]:
    if "type" in shape:
        return [str(kind) for kind in _listed(shape["type"])]
    if "enum" in shape or "const" in shape:
        return [_type_of(value) for value in _listed(shape.get("enum", [shape.get("const")]))]
    says_nothing = not shape.keys() & {"$ref", "required", *_COMBINATIONS}
    return ["string"] if says_nothing else []


def _of_key(shape: Shape, key: str) -> object:
    properties = shape.get("properties")
    return properties[key] if isinstance(properties, dict) and key in properties else shape.get("additionalProperties")


def _of_item(shape: Shape, index: int) -> object:
    items = shape.get("items")
    leading = items if isinstance(items, list) else _listed(shape.get("prefixItems"))
    return leading[index] if index < len(leading) else items


def _type_of(value: object) -> str:
    return _TYPES.get(type(value), "object")


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
