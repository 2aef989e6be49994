"""The list of features, and the ways to loop over it. Where hooks have no order of their own, they follow this one."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.config import loading
from gateway.config.inline import FILES, InlineConfig
from gateway.config.project import Project
from gateway.features import Feature, Keep, Table

if TYPE_CHECKING:
    from sqlalchemy import MetaData

_PACKAGES = (
    "builtin_tools",
    "proactive.messaging",
    "cognition",
    "search",
    "memory",
    "knowledge",
    "proactive.schedules",
    "proactive.posting",
    "forge",
    "mcp",
    "discovery",
    "teams",
    "withdrawal",
    "questions",
    "handoff",
    "usage",
    "sign_in",
)
FEATURES: list[Feature] = [import_module(f"gateway.features.{name}").FEATURE for name in _PACKAGES]
BUILT_INS = [built_in for feature in FEATURES for built_in in feature.built_ins]


def load(path: Path, env_file: Path | None = None, given: InlineConfig = FILES) -> Project:
    return loading.load(path, BUILT_INS, env_file, given)


def hooks(of: Callable[[Feature], str | None]) -> list[Any]:
    """The code that the features have for one purpose."""
    return [feature.load(reference) for feature in FEATURES if (reference := of(feature))]


def decisions(of: Callable[[Table], object]) -> Iterator[tuple[Any, Any]]:
    """Each table's class with one of its decisions, unless that is to do nothing. A reference comes loaded."""
    for feature in FEATURES:
        for table in feature.tables:
            if (decision := of(table)) and not isinstance(decision, Keep):
                model = feature.load(f"tables:{table.name}")
                yield model, feature.load(decision) if isinstance(decision, str) else decision


def metadata() -> "MetaData":
    """All tables, the core's too. SQLModel's own list has only those imported so far."""
    from sqlmodel import SQLModel

    for package in ("gateway.storage.db", *(feature.package for feature in FEATURES if feature.tables)):
        import_module(f"{package}.tables")
    return SQLModel.metadata
