"""An error tells an operator what to do next."""

import pytest

from gateway.core.errors import ActionError, ConfigError


async def test_a_damaged_database_points_to_restore(site):
    site.seed("shop")
    site.write()
    (site.folder / ".seedgate").mkdir()
    (site.folder / ".seedgate" / "seedgate.db").write_bytes(b"rubbish" * 1000)
    with pytest.raises(ActionError, match=r"damaged\. `seedgate restore FILE`"):
        site.cli("status")


async def test_a_mistyped_account_gets_a_whole_sentence(site):
    await site.desk("telegram")
    site.write()
    with pytest.raises(ConfigError, match=r"^There is no account `telgram`\. Did you mean `telegram`\?$"):
        site.cli("people", "erase", "telgram:user:1")
