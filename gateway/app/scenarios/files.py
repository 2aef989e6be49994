"""Finds and reads a project's scenarios. One error lists the faults of them all."""

import contextlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gateway.app.scenarios.scenario import Scenario
from gateway.config.faults import Fault, Faults, Findings, Location, shown
from gateway.config.project import Project
from gateway.config.source import Source
from gateway.core.errors import ConfigError
from gateway.core.names import could_be_remote
from gateway.core.people import is_role
from gateway.core.secrets import Secrets, storable
from gateway.core.settings import suggest
from gateway.core.yaml_text import advice_on_cut, cut_off
from gateway.features.withdrawal.tools import withdraw_request

FOLDER = "tests"


@dataclass(frozen=True)
class ScenarioFile:
    name: str
    source: Source
    scenario: Scenario


class _ScenarioSource(Source):
    """A scenario's file. It holds conversations, so `${NAME}` in it is text, and arguments and results have types."""

    prose = Source.prose | {"say", "model", "reply", "contains", "matches", "judge"}

    def _slip(self, node: yaml.ScalarNode, location: Location) -> str | None:
        if not _is_data(location):
            return super()._slip(node, location)
        return advice_on_cut(rest) if (rest := cut_off(node)) else None

    def _scalar(self, node: yaml.Node, location: Location) -> Any:
        text = self._text(node.value, [], location)
        if not _is_data(location):
            return text
        if isinstance(node, yaml.ScalarNode) and not node.style:
            with contextlib.suppress(ValueError):  # by JSON's rules, so `no` and `0123` stay text
                value = json.loads(node.value.lower())
                if isinstance(value, int | float) and math.isfinite(value):
                    return value
        return storable(node.value)


def _is_data(location: Location) -> bool:
    return location[0] == "tools" or "with" in location or "returns" in location


def read_scenarios(project: Project, paths: Sequence[Path]) -> list[ScenarioFile]:
    """Those at the `paths`, which are files or folders, or else all in the project's own folder."""
    folder = project.path.parent / FOLDER
    faults: list[Fault] = []
    found = []
    for file in dict.fromkeys(file for path in paths or [folder] for file in _files(_named(path, folder))):
        source = _ScenarioSource(file, {}, faults)
        if source.data is not None and (scenario := source.validate(Scenario, source.data, project.names)):
            for location, problem in _faults(project, scenario):
                source.report(location, problem)
            name = file.relative_to(folder) if file.is_relative_to(folder) else Path(shown(file))
            found.append(ScenarioFile(name.with_suffix("").as_posix(), source, scenario))
    if faults:
        raise Faults(fault.masked(Secrets(project.secrets)) for fault in faults)
    return found


def _named(path: Path, folder: Path) -> Path:
    """A scenario may also be given by the name under which it is reported."""
    candidates = [path.absolute(), *(folder / f"{path}{suffix}" for suffix in (".yaml", ".yml"))]
    return next(filter(Path.exists, candidates), candidates[0])


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    files = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in (".yaml", ".yml") and file.is_file()]
    if listed := [file for file in files if not any(part[0] in ".~" for part in file.relative_to(path).parts)]:
        return listed
    lack = "holds no .yaml file" if path.exists() else "does not exist"
    raise ConfigError(f"`{shown(path)}` {lack}. Write a scenario there, or print one with `seedgate test --from TURN`.")


def _faults(project: Project, scenario: Scenario) -> Findings:
    if scenario.seed not in project.seeds:
        yield ("seed",), f"there is no seed `{scenario.seed}`. {suggest(scenario.seed, project.seeds, 'seeds')}"
    if scenario.place and scenario.place.is_wildcard:
        yield ("in",), "name one place, as account:ID or account:user:ID"
    yield from _tool_faults(project, scenario)
    yield from _step_faults(scenario)


def _tool_faults(project: Project, scenario: Scenario) -> Findings:
    """A misspelt name under `not_ran` would pass for ever."""
    tools = project.code.tools
    is_open = "forge_tool" in scenario.real  # the tools that it makes have any name
    for location, name in scenario.named_tools():
        remote = any(could_be_remote(name, server) for server in project.names.servers)
        if not (name in tools or remote or is_open or name == withdraw_request.name):
            yield location, f"no tool is called `{name}`. {suggest(name, tools, 'tools')}"
        elif location[0] == "real" and name in scenario.tools:
            yield location, f"`{name}` has a result under `tools` as well. Keep one of the two"
    for location, call in scenario.expected_calls():
        known = project.code.own[call.tool].signature.names if call.tool in project.code.own else call.arguments
        for name in call.arguments.keys() - known:
            yield (*location, "with", name), f"`{call.tool}` has no `{name}`. {suggest(name, known, 'arguments')}"


def _step_faults(scenario: Scenario) -> Findings:
    if not scenario.steps[0].say:
        yield ("steps", 0), "nothing waits for a decision yet. Start with `say`"
    for location, people in _speakers(scenario):
        if sum(not is_role(person) for person in people) > 1:
            yield location, "name one person, and any roles that they have"
    is_scripted = True
    for number, step in enumerate(scenario.steps):
        is_scripted = bool(step.model) if step.say else is_scripted
        if step.model and not is_scripted:
            yield ("steps", number, "model"), "the real model began this turn. Give its `say` a `model` too"


def _speakers(scenario: Scenario) -> Iterator[tuple[Location, Sequence[str]]]:
    yield ("as",), scenario.speaker
    yield from ((("steps", number, "as"), step.speaker) for number, step in enumerate(scenario.steps))
