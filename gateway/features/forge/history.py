"""A forged tool's entries in the audit chain, in the shape that AgentOS gives them."""

from collections.abc import Iterator

from gateway.features.forge.records import Forged
from gateway.storage.audit.query import Entry, Filter, entries
from gateway.storage.db.store import Store

_DECISIONS = {"approval.approved": "promote", "approval.denied": "share.denied", "approval.expired": "share.expired"}


def history_of(store: Store, tool: Forged) -> list[Entry]:
    """Sharing is recorded as its card's decision, so those entries are among them."""
    row = tool.row
    own = [each for each in _entries(store, row.seed, "forge.", 0) if each["details"].get("tool") == row.id]
    events = [_event(row.id, each, each["action"].removeprefix("forge.")) for each in own]
    if cards := {each["details"]["approval"]: each["seq"] for each in own if each["action"] == "forge.share"}:
        events += [
            _event(row.id, each, _DECISIONS[each["action"]], to="shared")
            for each in _entries(store, row.seed, "approval.", min(cards.values()))
            if each["action"] in _DECISIONS and each["details"].get("approval") in cards
        ]
    return sorted(events, key=lambda event: event["id"])


def _entries(store: Store, seed: str, action: str, after: int) -> Iterator[Entry]:
    return (
        each for each in entries(store, Filter(after, seed=seed, action=action)) if isinstance(each["details"], dict)
    )


def _event(id: str, entry: Entry, kind: str, **more: str) -> Entry:
    details = {key: value for key, value in entry["details"].items() if key not in ("tool", "name")}
    data = more | details | ({"by": entry["actor"]} if entry["actor"] else {})
    return {"id": entry["seq"], "toolId": id, "eventType": kind, "data": data, "timestamp": entry["at"]}
