"""What happened in a run, in a line for each entry of its audit chain."""

from collections.abc import Iterator

from gateway.core.people import People
from gateway.core.text import ellipsized
from gateway.storage.audit.query import Entry, Filter, entries
from gateway.storage.db.store import Store

LONGEST_LINE = 300

_WORDING = {
    "message": "{actor} says: {text}",
    "verdict": "the model calls {tool} {text}, which gets tier {tier}. {reasons}",
    "call.invalid": "the model makes a call that cannot work: {text}",
    "call.refused": "{tool} is refused: {text}",
    "call.ended": "{tool} returns: {text}",
    "approval.opened": "{reviewers} is asked about {tool}",
    "vote": "{actor} votes: {choice}",
    "vote.refused": "the vote of {actor} does not count. {why}",
    "approval.approved": "{tool} is approved",
    "approval.denied": "{tool} is denied",
    "approval.cancelled": "the request for {tool} is cancelled",
    "screen.input": "the guardrail {guardrail} says {action} to the message. {reason}",
    "screen.output": "the guardrail {guardrail} says {action} to the reply. {reason}",
    "turn.failed": "the turn fails: {why}",
}


def timeline(store: Store, people: People, replies: dict[str, str]) -> Iterator[str]:
    """`replies` is by turn, since the chain has each as a signed document."""
    for entry in entries(store, Filter()):
        if line := _line(entry, people, replies):
            line = " ".join(line.split())
            yield ellipsized(line, LONGEST_LINE)


def _line(entry: Entry, people: People, replies: dict[str, str]) -> str:
    details = entry["details"]
    if entry["action"] == "answer":
        return f"{entry['seed']} replies: {replies.get(details['turn'], '')}"
    parts = {"actor": people.key(entry["actor"] or ""), "text": entry["text"]}
    parts["reasons"] = " ".join(details.get("reasons", ()))
    return _WORDING.get(entry["action"], "").format_map({"tool": "", "why": ""} | details | parts)
