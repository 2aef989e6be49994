"""Finds the skills in folders, and gives each its own command."""

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from gateway.agent.skills.skill import Skill

FILE_PATTERN = "[sS][kK][iI][lL][lL].[mM][dD]"
LONGEST_COMMAND = 32
RESERVED = frozenset({"new", "stop", "status", "pending", "whoami", "help", "pair", "start", "tip"})
"""The gateway's own commands."""


def skill_files(folder: Path) -> list[Path]:
    """One for each subfolder that is not hidden, or the folder's own if it is a skill itself."""
    files = [*folder.glob(FILE_PATTERN)] or folder.glob(f"[!.]*/{FILE_PATTERN}")
    return sorted(file for file in files if file.is_file() or not file.exists())  # a dead link is reported


def index_skills(skills: Iterable[Skill]) -> dict[str, Skill]:
    """The first skill of a name wins."""
    skills_by_name: dict[str, Skill] = {}
    taken = set(RESERVED)
    for skill in skills:
        if skill.name not in skills_by_name:
            command = skill.command and command_name(skill.command, taken)
            skills_by_name[skill.name] = replace(skill, command=command)
            taken.update([command] if command else [])
    return skills_by_name


def command_name(name: str, taken: Collection[str]) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "skill"
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (stem[: LONGEST_COMMAND - len(suffix)].rstrip("-") + suffix for suffix in suffixes)
    return next(name for name in names if name not in taken)
