import pytest
from aiohttp.test_utils import TestServer

from gateway.llm.local.convert import Conversion
from tests.gateway.llm.local.fakes import FakeHub, tiny_repository


@pytest.fixture
async def hub(monkeypatch, tmp_path):
    """A fake Hugging Face and an empty cache, for the processes that the test starts."""
    fake = FakeHub()
    async with TestServer(fake.app) as fake.server:
        monkeypatch.setenv("HF_ENDPOINT", str(fake.server.make_url("")))
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield fake


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    for name, data in tiny_repository().items():
        (folder / name).write_bytes(data)
    Conversion(folder).write(folder / "tiny.gguf")
    return folder / "tiny.gguf"
