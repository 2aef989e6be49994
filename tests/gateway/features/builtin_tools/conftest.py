import pytest

from gateway.config.builtin_tools import SERVICES
from tests.gateway.features.builtin_tools.bench import Bench
from tests.gateway.security.egress.loopback import inside, names, outside, server

__all__ = ["inside", "names", "outside", "server"]


@pytest.fixture(autouse=True)
def no_real_vendors(monkeypatch):
    for service in SERVICES.values():
        for variable in filter(None, (service.key, *service.url_from)):
            monkeypatch.delenv(variable, raising=False)


@pytest.fixture
async def bench(tmp_path):
    made = Bench(tmp_path)
    yield made
    if made.runtime:
        await made.runtime.aclose()
