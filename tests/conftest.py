import gc
import sys

import pytest
from hypothesis import settings

from gateway.llm.client.sdk import litellm
from tests.fakes import Platform
from tests.fakes.waiting import PATIENCE
from tests.harness import Site, shortcuts
from tests.harness.clock import CommandClock
from tests.postgres import postgres_server, postgres_url  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # most of what is made here is modules and classes, which no collection frees


def pytest_collection_modifyitems(items):
    """The slow ones go first, so that the workers end together."""
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.take(patch)
        yield


@pytest.fixture(autouse=True)
def _own_import_path(monkeypatch):
    """Loading a project adds its folder, and every later import would search them all."""
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture(scope="session")
def sdks():
    """Loaded once and frozen, as in `run`, so that no collection has to go through them."""
    from channels.telegram import sdk

    sdk.import_aiogram()
    litellm()
    gc.freeze()


@pytest.fixture
def untimed(monkeypatch, sdks):
    """Takes real time out of the talk between the adapters and the fakes, so that a busy machine changes no outcome.

    A click still waits for its acknowledgement, and a test holds slow work open until it lets go. So an
    acknowledgement that came only after that work would never come, and would fail the test.
    """

    async def close_at_once(session):
        """aiogram would wait a quarter of a second for TLS to shut down."""
        if session._session:
            await session._session.close()

    monkeypatch.setattr("aiogram.client.session.aiohttp.AiohttpSession.close", close_at_once)
    monkeypatch.setattr(Platform, "ack_deadline", PATIENCE)


@pytest.fixture
async def site(tmp_path, monkeypatch, untimed):
    async with Site(tmp_path) as opened:
        monkeypatch.setattr("seedgate.cli.common.Clock", lambda: CommandClock(opened.clock))
        yield opened
        assert not opened.violations
        assert not opened.model.errors
