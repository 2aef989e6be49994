import pytest

from tests.forge.smith import Smiths


@pytest.fixture
def smiths(site):
    return Smiths(site)
