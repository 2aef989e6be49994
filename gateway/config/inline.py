"""Settings that a program hands over as mappings. They are read as a file's are, and have the same faults."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr

from gateway.config.faults import Fault, Location
from gateway.config.project import INBOX
from gateway.config.source import Source
from gateway.config.variables import expand
from gateway.core.addresses import ACCOUNT_NAME

DEEPEST = 32


@dataclass(frozen=True)
class InlineConfig:
    """Configuration that a program passes in.

    `settings` and `seeds` take the place of their files, and `code` joins that of the modules.

    With `options`, the mappings stand for the options of one call: `${NAME}` in them is text, and no plugin is loaded.
    With `offline`, the files' tokens and keys need not be set, since nothing will connect with them.
    Without `checks_models`, no provider or price is looked up, which could take the seconds of litellm's import.
    """

    settings: Mapping[str, object] | None = None
    seeds: Mapping[str, Mapping[str, object]] | None = None
    code: Sequence[object] = ()
    options: bool = False
    seed_files: Sequence[Path] = ()  # besides those that the settings name
    offline: bool = False
    checks_models: bool = True

    def source(self, path: Path, variables: Mapping[str, str], faults: list[Fault]) -> Source:
        if self.settings is None:
            return Source(path, variables, faults, self.offline)
        return _Mapped(path, self.settings, variables, faults, self.options)

    def seed_sources(self, main: Source, variables: Mapping[str, str], faults: list[Fault]) -> dict[str, Source]:
        if not self.seeds or (main.data and "seeds" in main.data):
            main.report(("seeds",), "give at least one seed as `seeds=`, or name their files here, but not both")
        sources: dict[str, Source] = {}
        for id, keys in (self.seeds or {}).items():
            if is_seed_id(id):
                path = main.path if self.options else main.path.with_name(f"seeds[{id}]")
                sources[id] = _Mapped(path, keys, variables, faults, self.options)
            else:
                main.report(("seeds",), f"`{id}` cannot be a seed's id. Use letters, digits, - and _")
        return sources


FILES = InlineConfig()


def is_seed_id(id: object) -> bool:
    return isinstance(id, str) and bool(re.fullmatch(ACCOUNT_NAME, id)) and id.lower() not in (INBOX.chat, "dm")


class _Mapped(Source):
    """A mapping that is read like a file. `path` only names it in faults, and is where relative paths start."""

    _first_line = 0

    def __init__(
        self, path: Path, keys: object, variables: Mapping[str, str], faults: list[Fault], verbatim: bool
    ) -> None:
        self._keys, self._verbatim = keys, verbatim
        super().__init__(path, variables, faults)

    def _read(self) -> dict[str, Any] | None:
        if not isinstance(self._keys, Mapping):
            self.report((), f"give a mapping of keys to values, not {type(self._keys).__name__}")
            return None
        data: dict[str, Any] = self._plain(self._keys, ())
        self.content = json.dumps(data, default=str).encode()
        return data

    def _plain(self, value: object, location: Location) -> Any:
        if len(location) > DEEPEST:
            self._refuse(location[:1], ["this is too deeply nested, or holds itself"])
            return None
        if value is None or isinstance(value, BaseModel):
            return value
        if isinstance(value, Mapping):
            return {str(key): self._plain(item, (*location, str(key))) for key, item in value.items()}
        if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes):
            return [self._plain(item, (*location, index)) for index, item in enumerate(value)]
        if callable(value) or isinstance(value, bytes):
            self._refuse(location, [f"write text, a number, a list or a mapping, not {type(value).__name__}"])
            return None
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return self._text(*((text, []) if self._verbatim else expand(text, self._variables)), location)
