"""A new table fails here until erasure, retention and restore have decided about it: in its feature, or below."""

from gateway.features import Keep
from gateway.features.registry import decisions, load, metadata
from gateway.ops.privacy import erasure, retention
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import OutboundMessage

NO_TEXT = {
    "accounts": "a connection's state",
    "audit": "ids and salted hashes, which must never change",
    "conversations": "addresses and counters",
    "flags": "a tool's name and a reviewer's id",
    "health_reports": "how models and servers are doing",
    "inbox": "events' ids",
    "pauses": "a seed's id",
    "processes": "leases",
    "rule_uses": "ids and times, without which a limit would start afresh",
}
NOT_ERASED = NO_TEXT | {"posted_messages": "messages' ids"}
NEVER_EXPIRES = NO_TEXT | {
    "admissions": "a standing decision",
    "grants": "a standing decision, pruned when it ends",
    "notes": "keys, settings and ids",
}
WITH_THEIR_TURN = {"calls"}
ENDED_BY_RESTORE = {
    "accounts",
    "approvals",
    "calls",
    "grants",
    "message_parts",
    OutboundMessage.__tablename__,
    "processes",
    "turns",
}
NO_OPEN_WORK = {
    "admissions",
    "audit",
    "audit_texts",
    "console_messages",
    "console_uploads",
    "conversations",
    "flags",
    "health_reports",
    "inbox",
    "notes",
    "pauses",
    "posted_messages",
    "rule_uses",
}


def declared(which):
    return [model.__tablename__ for model, _ in decisions(which)]


def test_erasure_has_decided_about_every_table(site):
    site.seed("shop")
    site.write()
    swept = erasure.tables(load(site.folder / "gateway.yaml"), Subject("ana", ("chat:user:1",)))
    assert sorted([*swept, *NOT_ERASED, *declared(lambda table: isinstance(table.erase, Keep))]) == sorted(
        metadata().tables
    )


def test_retention_has_decided_about_every_table():
    swept = {sweep.name for sweep in retention.expiring(0)} | WITH_THEIR_TURN
    assert sorted([*swept, *NEVER_EXPIRES, *declared(lambda table: isinstance(table.expire, Keep))]) == sorted(
        metadata().tables
    )


def test_restore_has_decided_about_every_table():
    assert sorted([*ENDED_BY_RESTORE, *NO_OPEN_WORK, *declared(lambda table: bool(table.restore))]) == sorted(
        metadata().tables
    )
