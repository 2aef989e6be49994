"""The gateway's `skills` folders, and a seed's list of them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from gateway.agent.skills.eligibility import Machine
from gateway.agent.skills.skill import Skill, index_skills, read_skill_file, skill_files
from gateway.agent.skills.snapshot import matching
from gateway.core.names import Names
from gateway.core.settings import suggest


def _known(pattern: str, info: ValidationInfo) -> str:
    names = info.context
    if isinstance(names, Names) and "skills" not in names.unread and not matching(names.skills, pattern):
        hint = suggest(pattern, names.skills, "skills in the gateway's `skills` folders")
        # A file that cannot be read has no name of its own, so it may be the one that is meant.
        raise ValueError(" ".join([f"no skill is called `{pattern}`.", hint, *names.broken_skills]))
    return pattern


SkillPattern = Annotated[str, AfterValidator(_known)]


def load_skills(folders: Sequence[Path], machine: Machine) -> dict[str, Skill]:
    return index_skills(read_skill_file(file, machine) for folder in folders for file in skill_files(folder))


def broken_skills(skills_by_name: Mapping[str, Skill]) -> list[str]:
    return [f"`{skill.name}` is left out: {skill.reason}." for skill in skills_by_name.values() if skill.broken]


def folder_warnings(folders: Sequence[Path], skills_by_name: Mapping[str, Skill]) -> Iterator[tuple[int, str]]:
    """Each with the index of its folder."""
    loaded = {skill.file: skill for skill in skills_by_name.values()}
    for index, folder in enumerate(folders):
        files = skill_files(folder)
        if folder.is_dir() and not files:
            yield index, "this holds no skill. Each needs a subfolder with a SKILL.md"
        for file in files:
            if file not in loaded:
                yield index, f"`{file.parent.name}` is left out, since an earlier skill has the same name"
            elif loaded[file].broken:
                yield index, f"the skill `{loaded[file].name}` is left out: {loaded[file].reason}"
