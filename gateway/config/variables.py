"""`${NAME}` and `${NAME:-default}`, from the environment and then from a .env file."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from gateway.config.faults import Fault
from gateway.core.decoding import decode

_REFERENCE = re.compile(r"\$\$\{|\$\{(?:\s*(\w+)\s*(?::-([^{}]*))?\})?")
_WITHOUT_BRACES = re.compile(r"\$([A-Z][A-Z0-9_]+)|%([A-Z][A-Z0-9_]+)%")
_PLACEHOLDER = re.compile(r"https://unset\.invalid/offline/variable/(\w+)/")


def read_environment(file: Path | None, faults: list[Fault]) -> dict[str, str]:
    """The variables that have a value. An empty one counts as unset."""
    from_file = _read_file(file, faults) if file else {}
    return from_file | {name: value for name, value in os.environ.items() if value.strip()}


def _read_file(file: Path, faults: list[Fault]) -> dict[str, str]:
    variables: dict[str, str] = {}
    try:
        text = decode(file.read_bytes()) if file.is_file() else ""
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8. Save it as UTF-8"
        faults.append(Fault(file, 0, (), f"cannot be read: {cause}"))
        text = ""
    for binding in parse_stream(io.StringIO(text, newline=None)):
        if binding.error or (binding.key and binding.value is None):
            blank_lines = re.split(r"\S", binding.original.string)[0].count("\n")
            faults.append(Fault(file, binding.original.line + blank_lines, (), "write NAME=value, and close any quote"))
        elif binding.key and binding.value and binding.value.strip():
            variables[binding.key] = binding.value
    return variables


def expand(text: str, variables: Mapping[str, str]) -> tuple[str, list[str]]:
    """The expanded text, and its faults. `$${` stands for `${`."""
    if bare := _WITHOUT_BRACES.fullmatch(text):
        return text, [f"for a variable, write ${{{bare[1] or bare[2]}}}"]
    problems = []

    def value_of(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if reference[0] == "${":
            problems.append("write a variable as ${NAME} or ${NAME:-default}, or $${ for these two characters")
        elif name and name not in variables and default is None:
            problems.append(f"the variable {name} is not set. {_how_to_set(name, variables)}")
        return variables.get(name, default or "") if name else "${"

    return _REFERENCE.sub(value_of, text), problems


def unset_references(text: str, variables: Mapping[str, str]) -> list[str]:
    """The variables that the text needs and lacks."""
    references = (reference.groups() for reference in _REFERENCE.finditer(text))
    return [name for name, default in references if name and name not in variables and default is None]


def placeholder(name: str) -> str:
    """The value of an unset credential in a project that is loaded offline. It passes for a key and for a URL."""
    return f"https://unset.invalid/offline/variable/{name}/"


def placeholders_in(*texts: str) -> list[str]:
    """The names of the variables that they stand for."""
    return sorted({name for text in texts for name in _PLACEHOLDER.findall(text)})


def _how_to_set(name: str, variables: Mapping[str, str]) -> str:
    twin = next((known for known in variables if known.lower() == name.lower()), None)
    return f"Did you mean `{twin}`?" if twin else "Set it in the environment, or in .env beside gateway.yaml"
