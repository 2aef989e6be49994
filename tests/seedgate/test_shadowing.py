"""A user's own module that has the name of one of our packages."""

import os
import subprocess
import sys

import pytest

from gateway.core.child_process import in_child
from gateway.features.registry import load
from tests.gateway.llm.media import samples

FILES = ["gateway.py", "channels/__init__.py", "seeds.py"]
TOOL = 'from seedgate import tool\n\n@tool\ndef {}() -> str:\n    """Say so."""\n    return "so"\n'
COMMAND = "from seedgate.__main__ import main; main()"


def write(folder, *files):
    for name in files:
        (file := folder / name).parent.mkdir(exist_ok=True)
        file.write_text(TOOL.format(f"from_{name.partition('/')[0].removesuffix('.py')}"))


def python(folder, *arguments):
    environ = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=environ, capture_output=True, text=True)


@pytest.mark.parametrize("file", FILES[:2])
def test_the_library_says_what_to_rename(tmp_path, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).touch()
    last = python(tmp_path, "-c", "from seedgate import agent").stderr.splitlines()[-1]
    assert last.startswith(f"ImportError: Rename {tmp_path / file.partition('/')[0]}, because")


def test_the_library_works_beside_seeds_py_and_a_plain_folder(tmp_path):
    (tmp_path / "seeds.py").touch()
    (tmp_path / "gateway").mkdir()
    assert python(tmp_path, "-c", "from seedgate import agent").returncode == 0


@pytest.mark.parametrize("start", [("-m", "seedgate"), ("-c", COMMAND)], ids=["module", "command"])
def test_the_command_works(tmp_path, start):
    write(tmp_path, *FILES)
    assert (ended := python(tmp_path, *start, "init", "new")).returncode == 0, ended.stderr
    assert (tmp_path / "new" / "gateway.yaml").exists()


async def test_a_child_process_works(tmp_path, monkeypatch):
    write(tmp_path, *FILES)
    monkeypatch.syspath_prepend(tmp_path)
    assert b"data:image/png" in await in_child("gateway.llm.media.picture", samples.image(), seconds=60)


@pytest.mark.parametrize("modules", ["gateway, channels, seeds", ", ".join(FILES)])
def test_a_tool_module_works(tmp_path, modules):
    write(tmp_path, *FILES)
    (tmp_path / "a.yaml").write_text("instructions: Help.\ntools: [from_*]\n")
    (tmp_path / "gateway.yaml").write_text(f"seeds: [a.yaml]\ntools:\n  modules: [{modules}]\n")
    assert {"from_gateway", "from_channels", "from_seeds"} <= set(load(tmp_path / "gateway.yaml").seeds["a"].tools)
