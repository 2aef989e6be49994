"""Whether this machine has what a skill needs."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from gateway.agent.skills.front_matter import Fields
from gateway.core.settings import is_off

_SYSTEMS = {"mac": "darwin", "macos": "darwin", "windows": "win32"}


@dataclass(frozen=True)
class Machine:
    """What this machine offers a skill. `config` is gateway.yaml as it is written."""

    variables: Mapping[str, str]
    config: Mapping[str, object] = field(default_factory=dict)
    system: str = sys.platform

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=self.variables.get("PATH", os.defpath)) is not None

    def has_setting(self, path: str) -> bool:
        value: object = self.config
        for key in path.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        return bool(value) and not is_off(value)


def what_is_missing(needs: Fields, machine: Machine) -> str | None:
    systems = [_SYSTEMS.get(name.lower(), name.lower()) for name in needs.texts("os")]
    if systems and machine.system not in systems:
        return f"it runs only on {' or '.join(systems)}"
    missing = [] if needs.flag("always") else list(_missing(needs.within("requires"), machine))
    return f"it needs {', and '.join(missing)}" if missing else None


def _missing(requires: Fields, machine: Machine) -> Iterator[str]:
    if programs := [name for name in requires.texts("bins") if not machine.has_program(name)]:
        yield f"{', '.join(programs)} on the PATH"
    if (choices := requires.texts("anyBins")) and not any(map(machine.has_program, choices)):
        yield f"one of {', '.join(choices)} on the PATH"
    if variables := [name for name in requires.texts("env") if not machine.variables.get(name)]:
        yield f"{', '.join(variables)} in the environment"
    if settings := [path for path in requires.texts("config") if not machine.has_setting(path)]:
        yield f"{', '.join(settings)} in gateway.yaml"
