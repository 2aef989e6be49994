import pytest

from tests.gateway.features.forge.smith import Smiths


@pytest.fixture
def smiths(site):
    return Smiths(site)
