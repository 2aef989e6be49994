import pytest


@pytest.fixture(autouse=True)
def by_keyword(site):
    site.config["embeddings"] = "off"
