import os

import pytest
from playwright.async_api import async_playwright, expect

from tests.fakes.waiting import PATIENCE
from tests.gateway.app.console.browser import Browser, running_chromium
from tests.gateway.app.console.support import Console, shop
from tests.oidc import server


@pytest.fixture
async def console(site):
    """Not started yet. The site has one seed, `shop`."""
    shop(site)
    yield (opened := Console(site))
    await opened.stop()


@pytest.fixture(scope="session")
def issuer():
    if not server.is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(server.NOT_INSTALLED)
    with server.running() as address:
        yield address


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    expect.set_options(timeout=PATIENCE * 1000)
    with running_chromium(tmp_path_factory.mktemp("chromium")) as address:
        yield address


@pytest.fixture
async def browser(chromium, console):
    """It closes before the console stops, and fails the test if a page logged an error."""
    async with async_playwright() as playwright, await playwright.chromium.connect_over_cdp(chromium) as connection:
        yield (opened := Browser(connection))
        assert not opened.faults
