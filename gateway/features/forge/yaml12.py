"""YAML as JavaScript's libraries read it, which is version 1.2: `no`, `on` and times are text, and 1e3 is a number."""

import re
from typing import Any

import yaml
from pydantic import JsonValue

_TAG = "tag:yaml.org,2002:"
_CORE_SCHEMA = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
}
MOST_CHARACTERS = 4 << 20


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}


class _Dumper(yaml.SafeDumper):
    """It quotes whatever either version would take for something other than text."""

    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    breaks_unseen = re.search("[\x85\u2028\u2029]", text)  # these end a line in one version only
    return dumper.represent_scalar(f"{_TAG}str", text, style='"' if breaks_unseen else "|" if "\n" in text else None)


for _kind, _pattern in _CORE_SCHEMA.items():
    for _user in (_Loader, _Dumper):
        _user.add_implicit_resolver(f"{_TAG}{_kind}", re.compile(rf"(?:{_pattern})\Z"), None)
_Dumper.add_representer(str, _text)


def dump_yaml(document: JsonValue) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def load_yaml(text: str) -> JsonValue:
    root = yaml.compose(text, _Loader)
    return _Reader().value(root) if root else None


class _Reader:
    """It counts what it builds, since aliases can multiply a small file without bound."""

    def __init__(self) -> None:
        self._room = MOST_CHARACTERS

    def value(self, node: yaml.Node) -> JsonValue:
        self._room -= len(node.value) + 10
        if self._room < 0:
            raise _fault("with its aliases written out, it is too large", node)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        written: str = node.value
        match node.tag.removeprefix(_TAG):
            case "null":
                return None
            case "bool":
                return written.lower() == "true"
            case "int":
                return int(written, 0 if written[:2] in ("0o", "0x") else 10)
            case "float":
                return float(written)
            case "str":
                return written
        raise _fault(f"the tag {node.tag} is not read", node)

    def _mapping(self, node: yaml.MappingNode) -> JsonValue:
        mapping: dict[str, JsonValue] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in mapping:
                raise _fault("this key is set twice, or is not plain text", key)
            self._room -= len(key.value)
            mapping[key.value] = self.value(item)
        return mapping


def _fault(problem: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
