"""What is shipped works outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
PACKAGES = ("seedgate", "gateway", "channels", "seeds")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


def python(installed, folder, *arguments):
    """Without the site module, which would put the checkout on the path."""
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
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
