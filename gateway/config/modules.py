"""Imports the modules that hold a project's tools and guardrails."""

import functools
import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from gateway.agent.skills.skill import Skill
from gateway.config.built_ins import BuiltIn
from gateway.config.seed_file import SeedFile
from gateway.config.source import Source
from gateway.core.errors import ConfigError
from gateway.core.names import locate
from gateway.core.tool.definition import Tool
from gateway.security.guardrails.interface import Guardrail, validate

GROUP = "seedgate.tools"
_OUR_PACKAGES = ("gateway", "channels", "seeds")


@dataclass
class Code:
    """The tools and guardrails that a project's modules define.

    It is not `complete` if a module failed to load. `lacking` says why a built-in tool is unavailable.
    """

    own: dict[str, Tool] = field(default_factory=dict)
    guardrails: dict[str, Guardrail] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    complete: bool = True
    built_ins: dict[str, BuiltIn] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
    remote: Mapping[str, Tool] = field(default_factory=dict)
    skills: Mapping[str, Skill] = field(default_factory=dict)

    @property
    def tools(self) -> Mapping[str, Tool]:
        return _AllTools(self)

    def add_built_ins(self, built_ins: Sequence[BuiltIn]) -> None:
        """A project's own tool keeps its name."""
        self.built_ins = {each.name: each for each in built_ins if each.name not in self.own}

    def is_for(self, name: str, seed: SeedFile) -> bool:
        if (built_in := self.built_ins.get(name)) and built_in.implied_by:
            return built_in.implied_by(seed)
        # A bare * leaves out the built-in tools, or an upgrade that adds one would hand it to every such seed.
        patterns = [pattern for pattern in seed.tools if not (built_in and pattern == "*")]
        return name not in self.lacking and any(fnmatchcase(name, pattern) for pattern in patterns)

    def take(self, provider: object) -> None:
        for thing in vars(provider).values() if isinstance(provider, ModuleType) else [provider]:
            if isinstance(thing, Tool) and self.own.setdefault(thing.name, thing) is not thing:
                raise ValueError(f"another module has a tool `{thing.name}` too. Rename one")
            if isinstance(thing, Guardrail):
                validate(thing)
                if self.guardrails.setdefault(thing.name, thing) is not thing:
                    raise ValueError(f"another module has a guardrail `{thing.name}` too. Rename one")


class _AllTools(Mapping[str, Tool]):
    """Every tool, by name.

    The project's own, the built-in and the remote ones. Going through their names imports no built-in one.
    """

    def __init__(self, code: Code) -> None:
        self._own, self._built_ins, self._remote = code.own, code.built_ins, code.remote

    def __getitem__(self, name: str) -> Tool:
        return self._own.get(name) or self._remote.get(name) or self._built_ins[name].tool

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._built_ins or name in self._remote

    def __iter__(self) -> Iterator[str]:
        return iter((*self._own, *self._built_ins, *self._remote))

    def __len__(self) -> int:
        return len(self._own) + len(self._built_ins) + len(self._remote)


def load_code(source: Source, modules: Sequence[str], own: Sequence[object] = (), plugins: bool = True) -> Code:
    """`own` is the tools and guardrails of a program that embeds the gateway."""
    code, folder = Code(), source.path.parent
    for thing in own:
        try:
            code.take(thing)
        except ValueError as error:
            source.report((), str(error))
    loaders = [(entry.name, (), entry.load) for entry in (entry_points(group=GROUP) if plugins else ())] + [
        (name, (index,), functools.partial(_import, name, folder, code.files)) for index, name in enumerate(modules)
    ]
    for name, index, load in loaders:
        try:
            code.take(load())
        except (Exception, SystemExit) as error:
            code.complete = False
            cause = _cause(error, {folder, *(file.parent for file in code.files)})
            source.report(("tools", "modules", *index), f"`{name}` cannot be loaded: {cause}")
    return code


def _import(name: str, folder: Path, files: list[Path]) -> ModuleType:
    if name.partition(".")[0] in _OUR_PACKAGES:  # an import by that name would find ours
        stem = name.replace(".", "/")
        name = next((file for file in (f"{stem}/__init__.py", f"{stem}.py") if (folder / file).is_file()), name)
    if not name.lower().endswith(".py") and "/" not in name:
        _make_importable(folder)
        module = importlib.import_module(name)
        if file := getattr(module, "__file__", None):
            files.append(Path(file))
        return module
    path = locate(folder, name).resolve()
    if not path.is_file():
        raise ValueError("there is no such file. Paths are relative to gateway.yaml")
    files.append(path)
    return _import_file(path)


@functools.cache
def _import_file(path: Path) -> ModuleType:
    """Once in a process, so that a reload does not repeat a module's side effects."""
    _make_importable(path.parent)
    name = f"seedgate_module_{hashlib.sha256(bytes(path)).hexdigest()[:8]}_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not (spec and spec.loader):
        raise ValueError("Python does not take it for a module. End its name in .py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _cause(error: BaseException, folders: set[Path]) -> str:
    theirs = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent in folders]
    if not theirs:
        return str(error) or type(error).__name__
    kind = "" if isinstance(error, ConfigError) else f"{type(error).__name__}: "
    return f"{Path(theirs[-1].filename).name}, line {theirs[-1].lineno}: {kind}{error}"
