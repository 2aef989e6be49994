import gc

import pytest
from hypothesis import settings

from gateway.models.sdk import litellm
from tests.harness import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sdks():
    """Loaded once and frozen, as in `run`: a full collection over them can pause a busy machine past a click's 3 s."""
    from channels.telegram import sdk

    sdk.import_aiogram()
    litellm()
    gc.freeze()


@pytest.fixture
async def site(tmp_path, monkeypatch, sdks):
    async def close_at_once(session):
        """aiogram would wait a quarter of a second for TLS to shut down."""
        if session._session:
            await session._session.close()

    monkeypatch.setattr("aiogram.client.session.aiohttp.AiohttpSession.close", close_at_once)
    monkeypatch.setattr("channels.discord.connection.SECONDS_BETWEEN_RESUMES", 0)
    monkeypatch.setattr("gateway.accounts.keeper.DELIVERY_GRACE", 0)
    async with Site(tmp_path) as opened:
        monkeypatch.setattr("seedgate.cli.common.Clock", lambda: opened.clock)
        yield opened
        assert not opened.violations
        assert not opened.model.errors
