"""One YAML file as plain data that remembers its lines.

Every scalar stays text until a setting says what it is. So `no` is not false, `0123` is not octal, and an id keeps
every digit.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from gateway.config.faults import Fault, Location, explain
from gateway.config.variables import expand, placeholder, unset_references
from gateway.core.names import Names
from gateway.core.secrets import is_named_like_a_secret, storable
from gateway.core.yaml_text import advice_on_cut, cut_off
from gateway.security.guard.conditions import number

M = TypeVar("M", bound=BaseModel)

LARGEST_FILE = 1 << 20
_NO_BREAK = "\xa0"  # it comes with text from a web page, and is no space to YAML
_STANDARD = "tag:yaml.org,2002:"
_NULL, _MERGE = f"{_STANDARD}null", f"{_STANDARD}merge"
_PHRASES = {"topics", "allowed", "forbidden"}
_CREDENTIALS = {"accounts", "env", "headers", "shell_env", "vendors", "api_base", "chroma"}
_PLACES = {"channels", "alerts"}
_ORDERINGS = {"gt", "gte", "lt", "lte"}
_CURLY_QUOTES = tuple("“”„‘’‚«»")
_SEVERAL = re.compile(r"[,;，、]|\s(?:or|\|)\s|@\S+\s+\S+@")


class _TooLarge(Exception):
    pass


class Source:
    """One YAML file.

    `data` is None if the file could not be read at all. Faults go to the list that all files share.
    If it is read `offline`, a credential whose variable is unset is no fault.
    """

    prose = frozenset(("instructions", "description", "prompt", "text", "suggestions"))
    _first_line = 1

    def __init__(self, path: Path, variables: Mapping[str, str], faults: list[Fault], offline: bool = False) -> None:
        self.path, self._variables, self._faults, self._offline = path, variables, faults, offline
        self._lines: dict[Location, int] = {}
        self._unreadable: set[Location] = set()
        self._invalid: set[Location] = set()
        self._kept: dict[str | int, list[int]] = {}  # where the sound items of a faulty list stand in the file
        self._room = LARGEST_FILE  # aliases can multiply a small file without bound
        self.faulty_keys: set[str | int] = set()
        self.content = b""
        self.data: dict[str, Any] | None = self._read()

    def at(self, location: Location, problem: str) -> Fault:
        match location:
            case (key, int(index), *rest) if key in self._kept:
                location = (key, self._kept[key][index], *rest)
        while location not in self._lines and location[-1:] == (0,):  # a bare item has no index
            location = location[:-1]
        known = (location[:length] for length in range(len(location), 0, -1))
        line = next((self._lines[prefix] for prefix in known if prefix in self._lines), self._first_line)
        return Fault(self.path, line, location, problem)

    def report(self, location: Location, problem: str) -> None:
        self.faulty_keys.update(location[:1])
        fault = self.at(location, problem)
        if not any(fault.location[: len(value)] == value for value in self._unreadable):  # that says it all
            self._faults.append(fault)

    def validate(self, model: type[M], data: object, names: Names, within: Location = ()) -> M | None:
        try:
            return model.model_validate(data, context=names)
        except ValidationError as error:
            self._invalid.update(details["loc"][:2] for details in error.errors())
            for location, problem in explain(error.errors(), model, names.accounts):
                self.report((*within, *location), problem)
            return None

    def settings(self, model: type[M], names: Names, **required: object) -> M | None:
        """The whole file. After a fault it is what remains without the faulty parts, so that checking can go on."""
        if self.data is None:
            return None
        if whole := self.validate(model, self.data, names):
            return whole
        sound = {key: self._sound_part(key, value, model) for key, value in self.data.items()}
        return self.validate(model, required | {key: part for key, part in sound.items() if part is not None}, names)

    def _sound_part(self, key: str, value: object, model: type[BaseModel]) -> object:
        """A list or a section of names loses only its faulty entries."""
        if not any(location[:1] == (key,) for location in self._invalid):
            return value
        if (key,) in self._invalid:
            return None
        if isinstance(value, list):
            self._kept[key] = [index for index in range(len(value)) if (key, index) not in self._invalid]
            return [value[index] for index in self._kept[key]] or None
        if isinstance(value, dict) and get_origin(model.model_fields[key].annotation) is dict:
            return {name: entry for name, entry in value.items() if (key, name) not in self._invalid}
        return None

    def _read(self) -> dict[str, Any] | None:
        line = 0
        try:
            with self.path.open("rb") as file:
                self.content = file.read(LARGEST_FILE + 1)
            if len(self.content) > LARGEST_FILE:
                raise _TooLarge
            root = yaml.compose(self.content, yaml.SafeLoader)
            if isinstance(root, yaml.MappingNode):
                return self._mapping(root, ())
            problem = "write `key: value` lines. This file " + ("holds something else" if root else "is empty")
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        except (_TooLarge, RecursionError):
            problem = "this file is too large or too deeply nested. The limit is 1 MB, with aliases written out"
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 0
            problem = f"this is not valid YAML: {_syntax_advice(error, self.content)}"
        except (yaml.YAMLError, ValueError, OverflowError):  # the others are for an escape beyond Unicode
            problem = "this is not UTF-8 text, or holds a control character. Save it as UTF-8"
        self._faults.append(Fault(self.path, line, (), problem))
        return None

    def _value(self, node: yaml.Node, location: Location) -> Any:
        self._lines.setdefault(location, node.start_mark.line + 1)
        if not node.tag.startswith(_STANDARD):
            self._refuse(location, ["tags such as !include are not read. Put text that starts with ! in quotes"])
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        self._count(node)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*location, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode) and (slip := self._slip(node, location)):
            self._refuse(location, [slip])
        if node.tag == _NULL:
            return None
        return self._scalar(node, location)

    def _slip(self, node: yaml.ScalarNode, location: Location) -> str | None:
        return _slip_in(node, location, self.prose)

    def _scalar(self, node: yaml.Node, location: Location) -> Any:
        unset = unset_references(node.value, self._variables) if self._offline else []
        if unset and location == ("database",):  # nothing may try to connect to half an address
            return None
        secrets = {name: placeholder(name) for name in unset if _is_credential(name, location)}
        return self._text(*expand(node.value, {**self._variables, **secrets} if secrets else self._variables), location)

    def _text(self, text: str, problems: list[str], location: Location) -> str | None:
        if storable(text) != text:
            problems.append("this holds a NUL or half a character. Remove it")
        self._refuse(location, problems)
        return storable(text).strip() or None

    def _count(self, node: yaml.Node) -> None:
        self._room -= len(node.value) + 1
        if self._room < 0:
            raise _TooLarge

    def _refuse(self, location: Location, problems: list[str]) -> None:
        """Whatever else is wrong with such a value follows from this, and is not reported."""
        for problem in problems:
            self.report(location, problem)
        if problems:
            self._unreadable.add(location)

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        self._count(node)
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key_node, value_node in node.value:
            key, line = storable(str(key_node.value)).strip(), key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                at = location or ("…",)
                self._lines.setdefault(at, line)
                self._refuse(at, ["a key cannot be in brackets. For a variable, write ${NAME}"])
            elif key_node.value.startswith(_NO_BREAK):
                self._faults.append(Fault(self.path, line, (), "this line is indented with no-break spaces. Retype it"))
            elif key_node.tag == _MERGE:
                merged = self._merged(value_node, location) | merged
            elif key in own:
                problem = f"this key is already set on line {lines[key]}. Keep one of the two"
                self._faults.append(Fault(self.path, line, (*location, key), problem))
            else:
                lines[key] = self._lines[(*location, key)] = line
                own[key] = self._value(value_node, (*location, key))
        return merged | own

    def _merged(self, node: yaml.Node, location: Location) -> dict[str, Any]:
        """What `<<` brings in. Of several mappings, the first wins."""
        merged: dict[str, Any] = {}
        for base in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if isinstance(base, yaml.MappingNode):
                merged = self._mapping(base, location) | merged
            else:
                self.report((*location, "<<"), "write the *name of an anchor that holds `key: value` lines")
        return merged


def _is_credential(variable: str, location: Location) -> bool:
    """Whether it serves only to connect. Any other, such as an approver's id, changes what the settings mean."""
    if location[-1] in ("platform", "delivery"):
        return False
    is_servers = location[:2] == ("tools", "mcp") and location[-1] == "url"
    is_named = is_named_like_a_secret(variable) or is_named_like_a_secret(str(location[-1]))
    return is_servers or is_named or not _CREDENTIALS.isdisjoint(location)


def _syntax_advice(error: yaml.MarkedYAMLError, content: bytes) -> str:
    if "single document" in str(error.context):
        return "it holds several documents. Remove the `---` between them"
    lines = content.splitlines()
    line = lines[error.problem_mark.line] if error.problem_mark and error.problem_mark.line < len(lines) else b""
    if b"\t" in line:
        hint = "Use spaces, not tabs"
    elif _NO_BREAK.encode() in content:
        number = content.count(b"\n", 0, content.index(_NO_BREAK.encode())) + 1
        hint = f"Line {number} holds a no-break space: retype it. Also check the indentation and brackets"
    elif line.startswith(b"```"):
        hint = "Remove the lines with ```"
    elif b"${" in line and "flow" in str(error.context):
        hint = 'Inside [ ] or { }, put a variable in quotes: "${NAME}"'
    elif "double-quoted" in str(error.context) and b"\\" in line:
        hint = "Put text that holds a backslash in single quotes"
    else:
        hint = f"Check {_suspect(error)}, and put text that holds `: ` or # or starts with * or @ in quotes"
    return f"{error.problem}. {hint}"


def _suspect(error: yaml.MarkedYAMLError) -> str:
    """The parser stops at the first line that cannot follow, which is often after the one with the slip."""
    if "flow" in str(error.context) and error.context_mark:
        return f"the brackets from line {error.context_mark.line + 1} on"
    return "the indentation and brackets of this line and the one above"


def _slip_in(node: yaml.ScalarNode, location: Location, prose: Collection[str]) -> str | None:
    """What to write instead of an unquoted value that is valid YAML, but does not say what its author meant."""
    if node.style:
        return None
    key = next((part for part in reversed(location) if isinstance(part, str)), "")
    is_prose = key in prose or location == ("name",)
    is_operand = "when" in location[:-1] and key not in _ORDERINGS and number(node.value) is None
    has_words = is_prose or key in _PHRASES
    if (has_words or is_operand or key == "regex") and (rest := cut_off(node, prose=has_words)):
        return advice_on_cut(rest)
    if key in _PLACES and not node.value and cut_off(node):
        return "YAML reads this as a comment. Write a room as account:ID, as /whoami shows it, and not as #name"
    if not is_prose and node.value.startswith(_CURLY_QUOTES):
        return 'curly quotes would count as part of this value. Retype them as straight ones: "…"'
    return _several_operands(node, key) if is_operand else None


def _several_operands(node: yaml.ScalarNode, key: str) -> str | None:
    if key == "matches":
        is_list = ", " in node.value
        advice = "Join alternatives with | and no spaces"
    else:
        is_list = bool(_SEVERAL.search(node.value)) or node.start_mark.line != node.end_mark.line
        advice = "For several, write a list such as `in: [a, b]`"
    return f"this is compared as one text. {advice}. If it is one text, put it in quotes" if is_list else None
