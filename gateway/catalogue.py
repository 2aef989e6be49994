"""The tools that come with Seedgate. The config is checked against them, and lies below the code that runs them."""

from pathlib import Path

from gateway.config import loading
from gateway.config.built_ins import BuiltIn
from gateway.config.given import FILES, Given
from gateway.config.project import Project
from gateway.discovery import tools as discovery
from gateway.forge import tools as forge
from gateway.memory import tools as memory
from gateway.mind import tools as mind
from gateway.scheduling import tools as scheduling
from gateway.teams import tools as teams
from gateway.toolkit import tools as toolkit


def built_ins() -> tuple[BuiltIn, ...]:
    return (
        *toolkit.BUILT_INS,
        *mind.BUILT_INS,
        *memory.BUILT_INS,
        *discovery.BUILT_INS,
        *scheduling.BUILT_INS,
        *forge.BUILT_INS,
        *teams.BUILT_INS,
    )


def load(path: Path, env_file: Path | None = None, given: Given = FILES) -> Project:
    return loading.load(path, built_ins(), env_file, given)
