import pytest

from gateway.storage.audit.keys import VARIABLE


@pytest.fixture(autouse=True)
def by_keyword(site):
    site.config["embeddings"] = "off"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, site, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv(VARIABLE, "a long signing key for tests")
        site.config["database"] = request.getfixturevalue("postgres_url")
    return request.param
