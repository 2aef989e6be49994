import contextlib

import pytest

from gateway.storage.audit.keys import VARIABLE, Keys
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.store import Store
from tests.gateway.storage.db.support import KEY
from tests.harness import ManualClock


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """Empty for SQLite, as in gateway.yaml."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else ""


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def connect(url, tmp_path):
    """Each call is another process's way to the same database."""
    with contextlib.ExitStack() as stack:

        def database():
            opened = Database.postgres(url) if url else Database.sqlite(tmp_path / "store.db")
            return stack.enter_context(contextlib.closing(opened))

        yield database


@pytest.fixture
def open_store(connect, clock):
    keys = Keys({VARIABLE: KEY}, None)
    with contextlib.ExitStack() as stack:

        def store():
            opened = stack.enter_context(contextlib.closing(Store(connect(), clock, keys.sign)))
            schema.prepare(opened.database)
            opened.write_now(keys.bind)
            return opened

        yield store


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def deployed(url, site, monkeypatch):
    """The site, on each database."""
    monkeypatch.setenv(VARIABLE, KEY)
    if url:
        site.config["database"] = url
    return site
