"""What the tools may reach in a project."""

import os
import sys
from pathlib import Path

from gateway.config.project import Project
from gateway.features.builtin_tools.requirements import NO_WORKSPACE
from gateway.security.egress.policy import EgressPolicy
from gateway.security.workspace import PathError, Workspace, code_folders, explained

MARGIN = 8192  # what is read beyond a cut, so that a secret which spans it is whole when it is masked


def egress_policy(project: Project) -> EgressPolicy:
    """For an address that a model chose."""
    return EgressPolicy(project.settings.tools.allow_hosts)


def workspace_of(project: Project) -> Workspace:
    """It makes the folder if that is missing, so call it in a thread."""
    if not (written := project.settings.tools.workspace):
        raise PathError(f"there is no workspace. An operator can {NO_WORKSPACE}")
    root, home = _real(written), _real(project.path.parent)
    with explained("."):
        root.mkdir(parents=True, exist_ok=True)
    config = set(map(_real, (project.path, *project.watched, *project.read_once)))
    around = {folder for folder in config if root.is_relative_to(folder)}  # as with a soul beside gateway.yaml
    python = [prefix for prefix in map(_real, {sys.prefix, sys.base_prefix}) if prefix.is_relative_to(root)]
    code = [folder for folder in code_folders(home, written) if folder.is_relative_to(root)]
    return Workspace(root, [*config - around, *python, _real(project.settings.data_dir)], code, list(around))


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))
