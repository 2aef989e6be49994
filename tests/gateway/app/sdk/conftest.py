import os

import pytest

from gateway.app.sdk.calls.observability import LEDGER_VARIABLES
from gateway.llm.client.choice import PROVIDER_MODELS
from gateway.llm.client.sdk import litellm
from tests.fakes.model import Model
from tests.gateway.app.sdk.support import SURFACES, Shop


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    """In an empty folder, with no provider's key, and with an environment that a Gateway may add to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    for name in (*PROVIDER_MODELS, *LEDGER_VARIABLES):
        os.environ.pop(name, None)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture(params=SURFACES)
def surface(request):
    return request.param


@pytest.fixture
async def server():
    """A provider behind HTTP, for what a function in its place would skip."""
    litellm()
    async with Model() as model:
        yield model
    assert not model.violations and not model.errors
