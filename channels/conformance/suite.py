"""All the cases, and their fixtures."""

from collections.abc import AsyncIterator

import pytest
import pytest_asyncio

from channels.conformance.account import Account, RecordingHost
from channels.conformance.driver import Driver
from channels.conformance.interacting import Interacting
from channels.conformance.receiving import Receiving
from channels.conformance.sending import Sending


@pytest.mark.asyncio
class Fixtures:
    """The fixtures of the cases.

    For a class of further cases. It needs a `driver` fixture, which gives a fresh `Driver`.
    """

    @pytest_asyncio.fixture
    async def account(self, driver: Driver) -> AsyncIterator[Account]:
        """An adapter that is not listening."""
        account = Account(driver.platform, driver.settings)
        yield account
        await account.close()

    @pytest_asyncio.fixture
    async def host(self, account: Account) -> RecordingHost:
        """Makes the adapter listen."""
        await account.listen()
        return account.host


class Conformance(Fixtures, Receiving, Sending, Interacting):
    """The whole suite. Subclass this under a name that starts with `Test`."""
