import json

import pytest

from gateway.features.registry import load
from gateway.storage import project_data
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.audit.keys import OUTPUT_VARIABLE, VARIABLE

ANA, BEN = "telegram:user:501", "telegram:user:502"


class Books:
    """A project's chain, with no gateway running."""

    def __init__(self, site):
        self.site, self.file = site, site.folder / "chain.jsonl"
        self.key_file = site.folder / ".seedgate" / "signing.key"
        site.config["people"] = {"ana": ANA}
        site.config["accounts"]["telegram"] = {"token": "4242:never-connected", "api_url": site.model.url}
        site.seed("shop")
        site.write()

    def opened(self):
        return project_data.opened(load(self.site.folder / "gateway.yaml"), self.site.clock, writes=True)

    def write(self, work, *arguments, **keywords):
        with self.opened() as data:
            return data.store.write_now(work, *arguments, **keywords)

    def sql(self, statement):
        self.write(lambda tx: tx.connection.exec_driver_sql(statement))

    def export(self, *options):
        self.site.cli("audit", "export", str(self.file), *options)
        return [json.loads(line) for line in self.file.read_text().splitlines()]

    def verify(self, entries, *options):
        self.file.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
        return self.site.cli("audit", "verify", str(self.file), *options)


@pytest.fixture
def blank(site, monkeypatch):
    for name in (VARIABLE, OUTPUT_VARIABLE):
        monkeypatch.delenv(name, raising=False)
    return Books(site)


@pytest.fixture
def books(blank):
    """Five entries, an hour apart."""
    with blank.opened() as data:
        for *entry, details in (
            ("config.changed", None, None, {"seeds": ["shop", "café"]}),
            ("message", "shop", ANA, PersonalText(ANA, "Do not refund Zoë\u2028🙂"), {"turn": "t1"}),
            ("vote", "shop", BEN, {"choice": "approve", "seconds": 3600.0}),
            ("call.started", "shop", ANA, PersonalText(ANA, '{"order": 17}'), {"tool": "refund"}),
            ("call.ended", "depot", ANA, {"tool": "refund", "nested": {"b": None, "a": True}}),
        ):
            blank.site.clock.advance(3600)
            data.store.write_now(record, *entry, **details)
    return blank
