"""A new table fails here until it has a sweep in gateway/ops/privacy, or a reason below to have none."""

from gateway.features.registry import load
from gateway.ops.privacy import erasure, retention
from gateway.ops.privacy.subject import Subject
from gateway.storage.db.tables.metadata import METADATA

NO_TEXT = {
    "accounts": "a connection's state",
    "audit": "ids and salted hashes, which must never change",
    "collections": "counters",
    "conversations": "addresses and counters",
    "documents": "digests of the operator's files",
    "flags": "a tool's name and a reviewer's id",
    "hook_deliveries": "digests",
    "inbox": "events' ids",
    "moods": "numbers",
    "occurrences": "times",
    "passages": "the operator's files",
    "pauses": "a seed's id",
    "processes": "leases",
    "recent_messages": "ids, for a minute",
    "reservations": "ids, for the length of a model call",
    "rule_uses": "ids and times, without which a limit would start afresh",
    "watches": "digests of feeds",
}
NOT_ERASED = NO_TEXT | {"posted_messages": "messages' ids"}
NEVER_EXPIRES = NO_TEXT | {
    "admissions": "a standing decision",
    "grants": "a standing decision, pruned when it ends",
    "notes": "keys, settings and ids",
    "observations": "numbers, which posting prunes",
    "schedules": "open work",
    "usage": "figures",
    "usage_days": "figures",
}
WITH_THEIR_TURN = {"calls"}


def test_erasure_has_decided_about_every_table(site):
    site.seed("shop")
    site.write()
    swept = erasure.tables(load(site.folder / "gateway.yaml"), Subject("ana", ("chat:user:1",)))
    assert sorted([*swept, *NOT_ERASED]) == sorted(METADATA.tables)


def test_retention_has_decided_about_every_table():
    swept = {sweep.name for sweep in retention.expiring(0)} | WITH_THEIR_TURN
    assert sorted([*swept, *NEVER_EXPIRES]) == sorted(METADATA.tables)
