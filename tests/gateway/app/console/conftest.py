import pytest

from tests.gateway.app.console.support import Console, shop


@pytest.fixture
async def console(site, monkeypatch):
    """Not started yet. The site has one seed, `shop`."""
    monkeypatch.setattr("gateway.app.console.live.LOOK_EVERY", 0.05)
    shop(site)
    yield (opened := Console(site))
    await opened.stop()
