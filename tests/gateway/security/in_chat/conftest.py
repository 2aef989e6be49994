import pytest

from tests.gateway.security.in_chat.support import OPEN_RULES, TOOLS


@pytest.fixture
def clerk(site):
    """Starts a seed whose rules alone let every call run."""

    async def start(platform="discord", **seed):
        site.config["model"]["timeout"] = "24h"  # some tests hold it while the clock moves
        desk = await site.desk(platform, **{"tools": TOOLS, "rules": OPEN_RULES, **seed})
        await site.start()
        return desk

    return start
