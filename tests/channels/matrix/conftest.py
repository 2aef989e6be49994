import os

import pytest

from channels import platforms
from channels.conformance.account import Account
from tests.synapse import server


@pytest.fixture(scope="session")
def synapse():
    if not server.is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(server.NOT_INSTALLED)
    with server.Synapse.running() as running:
        yield running


@pytest.fixture
async def matrix(synapse):
    from tests.synapse.people import Matrix

    async with Matrix(synapse) as opened:
        yield opened
        assert not opened.violations


@pytest.fixture
async def bot(matrix):
    """An adapter that signs in by password, and is not listening."""
    account = Account(platforms.find("matrix"), matrix.settings)
    yield account
    await account.close()
