"""Checking a call's options costs a quarter as much as the call, so a plain call's project is kept for the next."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gateway.config.inline import InlineConfig
from gateway.config.loading import load
from gateway.config.project import Project

MOST_KEPT = 32
_kept: dict[object, Project] = {}


def plain_project(path: Path, settings: dict[str, Any], name: str, seed: dict[str, Any], code: list[Any]) -> Project:
    """It has no built-in tools. Calls that differ only in their instructions share one."""
    keys = seed | {"instructions": "(any)"}
    try:
        # A project holds on to its code, so no other object can get one of these ids.
        key: object = (json.dumps([settings, keys]), *map(id, code), path.absolute(), *os.environ.items())
    except (TypeError, ValueError):  # an option that is no plain data
        key = object()
    project = _kept.pop(key, None) or load(path, given=InlineConfig(settings, {name: keys}, code, options=True))
    _kept[key] = project
    for oldest in list(_kept)[:-MOST_KEPT]:
        _kept.pop(oldest, None)
    shared = project.seeds[name]
    own = shared.settings.model_copy(update={"instructions": seed["instructions"]})
    return replace(project, seeds={name: replace(shared, settings=own)})
