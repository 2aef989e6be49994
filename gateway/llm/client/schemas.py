"""Tools' schemas in a form that every provider takes. Calls are still checked against the originals."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gateway.agent.loop.prompt import is_json_object
from gateway.agent.loop.turn import Message
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Signature

Json = dict[str, Any]

_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")  # Anthropic's rule
_BRANCHES = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_BRANCHES, "enum", "const", "not")  # OpenAI's rule
_HOLD_SCHEMAS = (*_BRANCHES, "items", "prefixItems", "additionalProperties", "contains", "not", "if", "then", "else")
_NAME_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def offered(tool: Tool) -> Json:
    return tool.schema | {"function": tool.schema["function"] | {"parameters": _adapted(tool.shown).schema}}


def restore_names(message: Message, tools: Sequence[Tool]) -> None:
    """Give the arguments of its calls the names that the tools know."""
    for function in (call["function"] for call in message.get("tool_calls") or ()):
        tool = next((tool for tool in tools if tool.name == function["name"]), None)
        if tool and (names := _adapted(tool.shown).originals) and is_json_object(function["arguments"]):
            arguments = json.loads(function["arguments"], object_hook=functools.partial(_renamed, names))
            function["arguments"] = json.dumps(arguments)


def _renamed(names: Mapping[str, str], arguments: Json) -> Json:
    return {names.get(name, name): value for name, value in arguments.items()}


class _Adapted:
    """A schema as it is sent. `originals` has the real name of each property that was renamed."""

    def __init__(self, signature: Signature) -> None:
        self.originals: dict[str, str] = {}
        self.schema: Json = self._mended(_flattened(signature.schema))

    def _mended(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._mended(each) for each in node]
        if not isinstance(node, dict):
            return node
        node = node | {key: self._mended(node[key]) for key in _HOLD_SCHEMAS if key in node}
        for key in _NAME_SCHEMAS:
            if isinstance(node.get(key), dict):
                node[key] = {name: self._mended(each) for name, each in node[key].items()}
        if isinstance(node.get("properties"), dict):
            node["properties"] = dict(self._property(*each) for each in node["properties"].items())
        if isinstance(node.get("required"), list):
            node["required"] = [self._name(name) for name in node["required"]]
        if "array" in (kinds if isinstance(kinds := node.get("type"), list) else [kinds]):
            node.setdefault("items", {})
        return node

    def _property(self, name: str, shape: Any) -> tuple[str, Any]:
        if (sent := self._name(name)) != name and isinstance(shape, dict):
            shape = shape | {"description": f"`{name}`. {shape.get('description', '')}".strip()}
        return sent, shape

    def _name(self, name: str) -> str:
        if _NAME.fullmatch(name):
            return name
        sent = f"{'_'.join(_NAME.findall(name))[:57]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        self.originals[sent] = name
        return sent


_adapted = functools.lru_cache(maxsize=1024)(_Adapted)


def _flattened(schema: Json) -> Json:
    """One object, with the properties of all its branches."""
    if schema.keys().isdisjoint((*_NOT_AT_THE_TOP, "$ref")):
        return schema
    shapes: dict[str, list[Any]] = {}
    for branch in _branches(schema, schema, set()):
        for name, shape in (branch.get("properties") or {}).items():
            if shape not in shapes.setdefault(name, []):
                shapes[name].append(shape)
    flat = {key: value for key, value in schema.items() if key not in (*_NOT_AT_THE_TOP, "$ref")}
    flat["properties"] = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in shapes.items()}
    choices = (branch for key in ("anyOf", "oneOf") for branch in schema.get(key, ()) if isinstance(branch, dict))
    if needs := [" and ".join(branch["required"]) for branch in choices if branch.get("required")]:
        flat["description"] = f"{flat.get('description', '')} Give {', or '.join(needs)}.".strip()
    return flat


def _branches(node: Any, root: Json, followed: set[str]) -> Iterator[Json]:
    if not isinstance(node, dict):
        return
    yield node
    if isinstance(target := node.get("$ref"), str) and target.count("/") == 2 and target not in followed:
        followed.add(target)
        _, section, name = target.split("/")
        if section in ("$defs", "definitions"):
            yield from _branches(root.get(section, {}).get(name), root, followed)
    for key in _BRANCHES:
        for branch in node.get(key, ()):
            yield from _branches(branch, root, followed)
