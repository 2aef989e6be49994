"""A SOUL.md and its siblings, read once when the settings are."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from gateway.agent.personality.traits import UPSTREAM_NAMES, Traits
from gateway.core.decoding import decode
from gateway.core.settings import AnyCase, Many, Name, suggest
from gateway.core.yaml_text import advice_on_cut, cut_texts, split_front_matter

LARGEST_SOUL = 200_000
"""In bytes, for all the files together: every model call carries them."""

_SIBLINGS = {
    "style.md": "Your style",
    "identity.md": "Your identity",
    "agents.md": "Your procedures",
    "memory.md": "What you know",
    "memory/index.md": "What you know",
    "examples/*.md": "An example of how you write",
}

Manner = Annotated[Name, AnyCase, Field(min_length=1, max_length=40)]


class FrontMatter(BaseModel):
    """The settings at the head of a soul file. Other programs read soul files too, so an unknown key is no fault."""

    model_config = ConfigDict(frozen=True, extra="allow", alias_generator=to_camel, populate_by_name=True)

    name: str | None = None
    role: str | None = None
    hexaco: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    default_mood: Manner | None = None
    allowed_moods: Many[Manner] = ()
    hard_limits: Many[str] = ()

    @field_validator("hexaco")
    @classmethod
    def _in_our_spelling(cls, written: dict[str, float]) -> dict[str, float]:
        traits = {UPSTREAM_NAMES.get(name, name.lower()): value for name, value in written.items()}
        for name in traits.keys() - Traits._fields:
            raise ValueError(f"`{name}` is not a trait. {suggest(name, Traits._fields, 'traits')}")
        return traits


@dataclass(frozen=True)
class Soul:
    """A loaded SOUL.md. `text` is for the prompt. A change to one of `places` may change the soul."""

    text: str
    front: FrontMatter
    places: tuple[Path, ...]


def read_soul(path: Path) -> Soul:
    """`path` is the file or its folder. Raises ValueError, with words for the operator."""
    try:
        file = next(iter(_find(path, "soul.md")), path / "SOUL.md") if path.is_dir() else path
        siblings = [(title, found) for name, title in _SIBLINGS.items() for found in _find(file.parent, name)]
        siblings = [(title, found) for title, found in siblings if found != file]
        files = [file, *(found for _, found in siblings)]
        if sum(each.stat().st_size for each in files) > LARGEST_SOUL:
            raise ValueError(f"`{file.name}` and its siblings are over 200 kB. Move some of it to `knowledge`")
        front, body = _split(file)
        sections = [f"## {title}\n\n{text}" for title, found in siblings if (text := _text(found).strip())]
    except OSError as error:
        advice = "Name a SOUL.md or its folder, relative to this file"
        raise ValueError(f"`{error.filename}` cannot be read: {error.strerror}. {advice}") from None
    limits = "".join(f"\n- {limit}" for limit in front.hard_limits)
    parts = [front.role and f"Your role: {front.role}", body, *sections, limits and f"## Your hard limits\n{limits}"]
    if not (any(parts) or front.model_fields_set):
        raise ValueError(f"`{file.name}` is empty. Write who the seed is, or remove `soul`")
    places = (*files, *(file.parent / folder for folder in ("", "memory", "examples")))
    return Soul("\n\n".join(filter(None, parts)), front, places)


def _find(folder: Path, pattern: str) -> list[Path]:
    """In any letter case, so that a soul means the same on every file system."""
    any_case = re.sub(r"[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
    return sorted(file for file in folder.glob(any_case) if file.is_file() and not file.name.startswith("."))


def _text(file: Path) -> str:
    try:
        return "\n".join(decode(file.read_bytes()).splitlines())
    except UnicodeDecodeError:
        raise ValueError(f"`{file.name}` is not UTF-8 text. Save it as UTF-8") from None


def _split(file: Path) -> tuple[FrontMatter, str]:
    text = _text(file)
    try:
        head, body = split_front_matter(text)
    except ValueError as error:
        raise ValueError(f"`{file.name}` {error}") from None
    try:
        front = FrontMatter.model_validate(_keys(head or ""))
        if not (rest := next(cut_texts(head or "", ("name", "role", "hardLimits", "hard_limits")), None)):
            return front, body
        problem = advice_on_cut(rest)
    except ValidationError as error:
        problems = (f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}" for each in error.errors())
        problem = "; ".join(problems).replace("Value error, ", "")
    except (yaml.YAMLError, RecursionError, TypeError, ValueError, OverflowError):
        problem = "write `key: value` lines, and put text that holds `: ` in quotes"
    raise ValueError(f"in the front matter of `{file.name}`, {problem}")


def _keys(front_matter: str) -> dict[str, Any]:
    """As in a seed, every scalar is text until its key says otherwise, and an empty one is not set."""
    written = yaml.load(front_matter, yaml.BaseLoader) or {}
    if not isinstance(written, Mapping):
        raise TypeError
    json.dumps(written, ensure_ascii=False).encode()  # an escape such as \ud800 gives text that cannot be stored
    return {key: value for key, value in written.items() if value not in ("", "null", "~")}
