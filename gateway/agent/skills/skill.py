"""Finds skills in folders, reads each from its file, and gives each its own command."""

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gateway.agent.skills import front_matter
from gateway.agent.skills.eligibility import Machine, what_is_missing
from gateway.core.decoding import decode, unix_lines
from gateway.core.secrets import storable

LARGEST_FILE = 256 * 1024
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
LONGEST_FIRST_PARAGRAPH = 200
FILE_PATTERN = "[sS][kK][iI][lL][lL].[mM][dD]"
LONGEST_COMMAND = 32
RESERVED = frozenset(
    {"new", "stop", "status", "pending", "whoami", "login", "connections", "help", "pair", "start", "tip"}
)
"""The gateway's own commands."""


@dataclass(frozen=True)
class Skill:
    """A loaded SKILL.md. `reason` says why it is not eligible. `command` is None if people cannot run it."""

    name: str
    file: Path
    description: str = ""
    body: str = ""
    reason: str | None = None
    broken: bool = False
    command: str | None = None
    for_model: bool = True
    category: str | None = None
    tags: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()

    @property
    def section(self) -> str:
        return f"## {self.name}\n{self.description}\n\n{self.body}".strip()

    def companion(self, path: str) -> str:
        """Another text in the skill's folder, such as an example. Raises ValueError."""
        folder = self.file.parent.resolve()
        try:
            file = (folder / path).resolve()
            is_ours = file.is_relative_to(folder) and file.suffix.lower() in (".md", ".txt") and file.is_file()
        except (OSError, RuntimeError, ValueError):  # too long a name, a loop of links, or a NUL
            is_ours = False
        if not is_ours:
            raise ValueError("is not one of the skill's .md or .txt files")
        return _text(file)


def read_skill_file(file: Path, machine: Machine) -> Skill:
    """A file that cannot be read gives a skill too, so that a seed which lists it still starts."""
    try:
        head, body = front_matter.split(_text(file))
    except ValueError as error:
        return Skill(storable(file.parent.name), file, reason=f"its {file.name} {error}", broken=True)
    name = storable(head.text("name") or file.parent.name)[:LONGEST_NAME]
    return Skill(
        name,
        file,
        description=storable(cut(head.text("description"), LONGEST_DESCRIPTION) or _first_paragraph(body)),
        body=storable(body.replace("{baseDir}", str(file.parent))),
        reason=what_is_missing(head.namespace, machine),
        command=name if head.flag("user-invocable", default=True) else None,
        for_model=not head.flag("disable-model-invocation"),
        category=head.text("category").lower() or None,
        tags=tuple(tag.lower() for tag in head.texts("tags")),
        tools=head.texts("requires_tools") or head.texts("tools_required"),
    )


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3].rstrip()}..."


def _text(file: Path) -> str:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise ValueError(f"is larger than {LARGEST_FILE // 1024} KB. Shorten it")
        text = unix_lines(decode(file.read_bytes()))
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError("is not UTF-8 text. Save it as UTF-8")
    if not text.strip():
        raise ValueError("is empty. Write the instructions in it")
    return text


def _first_paragraph(body: str) -> str:
    prose = re.sub(r"(?m)^#+ .*", "", body).strip() or body.lstrip("# ")
    return cut(" ".join(re.split(r"\n\s*\n", prose, maxsplit=1)[0].split()), LONGEST_FIRST_PARAGRAPH)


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
