import pytest

from tests.console.support import Console, shop


@pytest.fixture
async def console(site, monkeypatch):
    """Not started yet. The site has one seed, `shop`."""
    monkeypatch.setattr("gateway.console.live.LOOK_EVERY", 0.05)
    shop(site)
    yield (opened := Console(site))
    await opened.stop()
