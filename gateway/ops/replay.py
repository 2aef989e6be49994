"""Judges past calls by today's rules, and compares that with what reviewers did. It only reads the audit chain."""

import contextlib
import json
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Text, null, select, type_coerce

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import iso
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals.recorded_facts import RecordedFacts
from gateway.hitl.approvals.verdicts import limits_of
from gateway.security.guard.decision import Policy, decide
from gateway.security.guard.rules import Tier
from gateway.storage.audit.damage import fetch_checked
from gateway.storage.audit.query import PAGE, whole_entries
from gateway.storage.db.tables import AuditEntry, AuditText, Kind
from gateway.storage.db.transaction import Tx, table_of

Decision = Literal["approved", "denied"]
Skip = Literal["without_facts", "erased", "unknown_tool", "damaged"]

_TIERS = {tier.written: tier for tier in Tier}
_DECISIONS: dict[str, Decision] = {
    "approval.approved": "approved",
    "approval.denied": "denied",
    "approval.edited": "denied",  # the call as the model made it was not let through
}


class _Entry(NamedTuple):
    seq: int
    at: str
    action: str
    seed: str
    actor: str
    text: str | None
    details: dict[str, Any]


class _Moment(NamedTuple):
    """An entry's time, and its number, which orders those of one millisecond."""

    at: float
    seq: int


@dataclass(frozen=True)
class Change:
    """A past call whose tier would be another today."""

    call: str
    at: str
    seed: str
    tool: str
    arguments: Arguments
    was: Tier
    now: Tier
    decision: Decision | None
    reasons: tuple[str, ...]


@dataclass
class Replay:
    """The comparison. `calls` were judged again, and those in `skipped` could not be. `votes` is by seed and tool."""

    calls: int = 0
    changed: list[Change] = field(default_factory=list)
    skipped: Counter[Skip] = field(default_factory=Counter)
    votes: dict[tuple[str, str], Counter[Decision]] = field(default_factory=lambda: defaultdict(Counter))

    def more(self, tier: Tier) -> int:
        """How many more calls would get this tier. It is negative for fewer."""
        return sum((change.now is tier) - (change.was is tier) for change in self.changed)

    @property
    def denied_but_would_run(self) -> list[Change]:
        return [change for change in self.changed if change.decision == "denied" and change.now < Tier.APPROVE]

    @property
    def always_approved(self) -> list[tuple[str, str, int]]:
        """Each seed's tools that reviewers have never denied, with how often they approved them. The most first."""
        found = [(seed, tool, votes["approved"]) for (seed, tool), votes in self.votes.items() if not votes["denied"]]
        return sorted(found, key=lambda each: -each[2])


def replay(tx: Tx, project: Project, since: str = "") -> Replay:
    """`since` is a time as the chain writes it. Calls from before it still use up the rules' limits."""
    start = since and iso(max(0, _time(since) - project.longest_limit))
    outcomes, guard, found = _Outcomes(tx, start, with_starts=bool(project.longest_limit)), _Guard(project), Replay()

    def judge_again(entry: _Entry) -> None:
        details, counts = entry.details, entry.at >= since
        decision, was = outcomes.decision(entry), _TIERS[details["tier"]]
        if counts and decision:
            found.votes[entry.seed, details["tool"]][decision] += 1
        if skip := guard.obstacle(entry):
            found.skipped[skip] += counts
            return
        arguments = json.loads(entry.text or "{}")
        now, reasons = guard.judge(entry, arguments, outcomes.started.get(details["call"]))
        found.calls += counts
        if counts and now is not was:
            change = Change(
                details["call"], entry.at, entry.seed, details["tool"], arguments, was, now, decision, reasons
            )
            found.changed.append(change)

    found.skipped += Counter({"damaged": _each(tx, _read(tx, start, "verdict"), judge_again)})
    return found


class _Outcomes:
    """What became of each call after its verdict. When it started matters only to limits."""

    def __init__(self, tx: Tx, start: str, with_starts: bool) -> None:
        self.started: dict[str, _Moment] = {}
        self._requests: dict[int | str, str] = {}  # by the number of the verdict that opened it, or by a joining call
        self._decisions: dict[str, Decision] = {}
        actions = (*["call.started"] * with_starts, "approval.opened", "approval.joined", *_DECISIONS)
        _each(tx, _read(tx, start, *actions), self._add)

    def _add(self, entry: _Entry) -> None:
        details = entry.details
        if entry.action == "call.started":
            self.started.setdefault(details["call"], _moment(entry))
        elif entry.action == "approval.joined":
            self._requests[details["call"]] = details["approval"]
        elif entry.action == "approval.opened":
            if details["kind"] == Kind.CALL:
                self._requests[entry.seq - 1] = details["approval"]
        elif self._decisions.get(details["approval"]) != "denied":
            self._decisions[details["approval"]] = _DECISIONS[entry.action]

    def decision(self, verdict: _Entry) -> Decision | None:
        request = self._requests.get(verdict.seq) or self._requests.get(verdict.details["call"], "")
        return self._decisions.get(request)


class _Guard:
    """The guard with today's settings. It is given calls in order, and counts them towards today's limits."""

    def __init__(self, project: Project) -> None:
        self._project, self._tools = project, project.code.tools
        self._uses: dict[tuple[str, str, str], list[_Moment]] = defaultdict(list)  # by seed, person and rule
        self._tenants = {str(place): place for each in project.settings.tenants.values() for place in each.channels}
        self._policy, self._limits = cache(self._policy_in), cache(self._limits_of)

    def obstacle(self, entry: _Entry) -> Skip | None:
        if "facts" not in entry.details:
            return "without_facts"
        if entry.text is None:
            return "erased"
        return None if entry.details["tool"] in self._tools else "unknown_tool"

    def judge(self, entry: _Entry, arguments: Arguments, started: _Moment | None) -> tuple[Tier, tuple[str, ...]]:
        project, moment = self._project, _moment(entry)
        if not (seed := project.seeds.get(entry.seed)):
            return Tier.DENY, ("The seed has been removed.",)
        recorded, tool = RecordedFacts.model_validate(entry.details["facts"]), self._tools[entry.details["tool"]]
        person, uses = project.people.key(entry.actor), {}
        place = next(filter(None, map(self._tenants.get, recorded.places)), None)
        for rule, seconds in self._limits(seed.id, place, tool).items():
            times = self._uses[seed.id, person, rule]
            uses[rule] = bisect_left(times, moment) - bisect_left(times, _Moment(moment.at - seconds, moment.seq))
        facts = recorded.restored(project.people, entry.actor, tool, arguments, seed.settings.instructions, uses)
        verdict = decide(tool, arguments, self._policy(seed.id, place), facts)
        # A call that would wait counts only if it did run in the end.
        if used := moment if verdict.tier < Tier.APPROVE else started:
            for rule in verdict.counted:
                insort(self._uses[seed.id, person, rule], used)
        return verdict.tier, verdict.reasons

    def _policy_in(self, seed: str, place: Address | None) -> Policy:
        return self._project.policy(self._project.seeds[seed], [place] if place else [])

    def _limits_of(self, seed: str, place: Address | None, tool: Tool) -> dict[str, float]:
        return limits_of(self._policy(seed, place), tool)


def _read(tx: Tx, start: str, *actions: str) -> Iterator[_Entry]:
    """Only a verdict comes with its text."""
    chain, texts = table_of(AuditEntry).c, table_of(AuditText).c
    text = select(texts.text).where(texts.seq == chain.seq).scalar_subquery() if "verdict" in actions else null()
    query = select(chain.seq, chain.at, chain.action, chain.seed, chain.actor, text, type_coerce(chain.details, Text))
    query = query.where(chain.action.in_(actions), chain.at >= start).order_by(chain.seq)
    for rows in tx.connection.execute(query).partitions(PAGE):
        for seq, at, action, seed, actor, words, details in rows:
            yield _Entry(seq, at, action, seed, actor, words, _parsed(details))


def _parsed(details: str) -> Any:
    with contextlib.suppress(ValueError):
        return from_json(details)
    return {}


def _each(tx: Tx, entries: Iterator[_Entry], use: Callable[[_Entry], None]) -> int:
    """Returns how many were too damaged to use. Hashing is slow, so only an entry that fails is checked."""
    damaged = 0
    for entry in entries:
        try:
            use(entry)
        except (AttributeError, LookupError, TypeError, ValueError):
            if not fetch_checked(tx, whole_entries().where(table_of(AuditEntry).c.seq == entry.seq))[0]["damaged"]:
                raise
            damaged += 1
    return damaged


def _moment(entry: _Entry) -> _Moment:
    return _Moment(_time(entry.at), entry.seq)


def _time(written: str) -> float:
    return datetime.fromisoformat(written).timestamp()
