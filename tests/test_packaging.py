"""What is shipped works outside the checkout."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parent.parent
PACKAGES = ("seedgate", "gateway", "channels", "seeds")
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOR_USERS = [PYPROJECT["project"]["dependencies"], *PYPROJECT["project"]["optional-dependencies"].values()]
FOR_DEVELOPERS = [PYPROJECT["build-system"]["requires"], *PYPROJECT["dependency-groups"].values()]
NUMBERED_BY_YEAR = {"regex", "types-regex", "tzdata"}  # a new year breaks nothing, so the next one is let in


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


def python(installed, folder, *arguments):
    """Without the site module, which would put the checkout on the path."""
    path = os.pathsep.join([str(installed), str(Path(pytest.__file__).parents[1])])
    command = [sys.executable, "-S", *arguments]
    return subprocess.run(command, cwd=folder, env={"PYTHONPATH": path}, capture_output=True, text=True, check=False)


def test_the_wheel_has_every_file_of_the_packages(installed):
    def files(root):
        found = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(installed) == files(ROOT)
    assert not (installed / "channels" / "__init__.py").exists()  # it would hide Django's package of that name


def test_the_wheel_writes_a_project_that_passes_check(installed, tmp_path):
    for command in ("init", "check"):
        result = python(installed, tmp_path, "-m", "seedgate", command)
        assert result.returncode == 0, result.stderr
    assert "No faults" in result.stdout


def test_the_package_and_its_commands_import_no_sdk(installed, tmp_path):
    heavy = {"aiogram", "discord", "slack_sdk", "litellm", "xllamacpp", "procrastinate", "alembic"}
    result = python(installed, tmp_path, "-c", "import sys, seedgate.cli; print(*sys.modules)")
    assert "seedgate" in result.stdout.split(), result.stderr
    assert not heavy & set(result.stdout.split())


@pytest.mark.parametrize("lock", ["requirements.lock", "requirements-dev.lock"])
def test_a_lock_pins_by_hash_and_names_no_index(lock):
    entries = (ROOT / lock).read_text().replace("\\\n", "").splitlines()
    assert [entry for entry in entries if "==" not in entry or "--hash=sha256:" not in entry or "://" in entry] == []


def requirements(lists):
    return [(canonicalize_name(each.name), each) for lines in lists for each in map(Requirement, lines)]


def test_every_dependency_is_capped_below_the_next_version_that_may_break():
    locked = {
        name: Version(version)
        for name, version in re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "requirements-dev.lock").read_text())
    }

    def is_capped(name, requirement):
        caps = [Version(bound.version) for bound in requirement.specifier if bound.operator == "<"]
        if not caps or name not in locked:
            return bool(caps)
        major, minor = locked[name].major + (name in NUMBERED_BY_YEAR), locked[name].minor
        return locked[name] < min(caps) <= Version(f"{major + 1}" if major else f"0.{minor + 1}")

    assert [name for name, each in requirements(FOR_USERS + FOR_DEVELOPERS) if not is_capped(name, each)] == []


def test_whatever_the_source_imports_is_declared():
    imported = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    modules = {name.partition(".")[0] for name in imported} - {*PACKAGES, *sys.stdlib_module_names}
    declared, providers = dict(requirements(FOR_USERS)).keys(), packages_distributions()

    assert {
        name for name in modules if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    } == set()
