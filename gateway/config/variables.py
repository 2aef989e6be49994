"""`${NAME}` and `${NAME:-default}`, from the environment and then from a .env file."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from gateway.config.faults import Fault

_REFERENCE = re.compile(r"\$(\$?)\{\s*(\w+)\s*(?::-([^}]*))?\}")


def read_environment(file: Path, faults: list[Fault]) -> dict[str, str]:
    """The variables that have a value. An empty one counts as unset."""
    variables: dict[str, str] = {}
    try:
        text = file.read_text(encoding="utf-8-sig") if file.is_file() else ""
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8. Save it as UTF-8"
        faults.append(Fault(file, 0, (), f"cannot be read: {cause}"))
        text = ""
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            blank_lines = re.split(r"\S", binding.original.string)[0].count("\n")
            faults.append(Fault(file, binding.original.line + blank_lines, (), "write NAME=value, and close any quote"))
        elif binding.key and binding.value:
            variables[binding.key] = binding.value
    return variables | {name: value for name, value in os.environ.items() if value}


def expand(text: str, variables: Mapping[str, str]) -> tuple[str, list[str]]:
    """The expanded text, and the names that had no value. `$${NAME}` stays as `${NAME}`."""
    unset = []

    def value_of(reference: re.Match[str]) -> str:
        escaped, name, default = reference.groups()
        if escaped:
            return reference[0][1:]
        if name not in variables and default is None:
            unset.append(name)
        return variables.get(name, default or "")

    return _REFERENCE.sub(value_of, text), unset
