"""A valid project on disk, for a test to change."""

import os

import pytest

from gateway.config.faults import Faults
from gateway.features.registry import load

TOKEN = "7000123:AAE" + "x9Kq" * 8
GATEWAY = f"""\
accounts:
  telegram:
    token: {TOKEN}
people:
  ana: telegram:user:501
  ravi: telegram:user:502
reviewers:
  desk:
    channels: telegram:-100
    approvers: [ana, ravi]
tools:
  modules: tests.gateway.config.depot
"""
SEED = """\
instructions: Help with parcels.
tools: [track, credit, reroute]
"""


class Files:
    def __init__(self, folder):
        self.folder = folder
        self.write(gateway=GATEWAY, seed=SEED)

    def put(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def write(self, gateway=None, seed=None):
        for name, content in (("gateway.yaml", gateway), ("seeds/post.yaml", seed)):
            if content is not None:
                self.put(name, content)

    def load(self, **files):
        self.write(**files)
        return load(self.folder / "gateway.yaml")

    def seed(self, more):
        return self.load(seed=SEED + more).seeds["post"]

    def faults(self, **files):
        with pytest.raises(Faults) as caught:
            self.load(**files)
        return str(caught.value).splitlines()

    def fault(self, **files):
        """The only one."""
        (fault,) = self.faults(**files)
        return fault


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, and none of the developer's own variables."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ.keys() - {"HOME", "PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
def files(folder):
    return Files(folder)
