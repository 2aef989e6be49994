import pytest

from tests.gateway.config.support import Files, folder  # noqa: F401 (a fixture)


@pytest.fixture
def files(folder, tmp_path):  # noqa: F811
    return Files(tmp_path)
