"""Judges past calls by today's rules, and compares that with what reviewers did. It only reads the audit chain."""

import json
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import select

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import iso
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals.recorded_facts import RecordedFacts
from gateway.hitl.approvals.verdicts import limits_of
from gateway.security.guard.decision import Policy, decide
from gateway.security.guard.rules import Tier
from gateway.storage.db.tables import AuditEntry, AuditText, Kind
from gateway.storage.db.transaction import Tx, table_of

Decision = Literal["approved", "denied"]
Skip = Literal["without_facts", "erased", "unknown_tool"]

_TIERS = {tier.written: tier for tier in Tier}
_DECISIONS: dict[str, Decision] = {
    "approval.approved": "approved",
    "approval.denied": "denied",
    "approval.edited": "denied",  # the call as the model made it was not let through
}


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
    outcomes, guard, found = _Outcomes(tx, start), _Guard(project), Replay()
    for entry in _read(tx, start, "verdict"):
        details, counts = entry.details, entry.at >= since
        decision, was = outcomes.decision(entry), _TIERS[details["tier"]]
        if counts and decision:
            found.votes[entry.seed, details["tool"]][decision] += 1
        if skip := guard.obstacle(entry):
            found.skipped[skip] += counts
            continue
        arguments = json.loads(entry.text)
        now, reasons = guard.judge(entry, arguments, outcomes.started.get(details["call"]))
        found.calls += counts
        if counts and now is not was:
            change = Change(
                details["call"], entry.at, entry.seed, details["tool"], arguments, was, now, decision, reasons
            )
            found.changed.append(change)
    return found


class _Outcomes:
    """What became of each call after its verdict."""

    def __init__(self, tx: Tx, start: str) -> None:
        self.started: dict[str, _Moment] = {}
        self._requests: dict[int | str, str] = {}  # by the number of the verdict that opened it, or by a joining call
        self._decisions: dict[str, Decision] = {}
        for entry in _read(tx, start, "call.started", "approval.opened", "approval.joined", *_DECISIONS):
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

    def decision(self, verdict: Any) -> Decision | None:
        request = self._requests.get(verdict.seq) or self._requests.get(verdict.details["call"], "")
        return self._decisions.get(request)


class _Guard:
    """The guard with today's settings. It is given calls in order, and counts them towards today's limits."""

    def __init__(self, project: Project) -> None:
        self._project, self._tools = project, project.code.tools
        self._uses: dict[tuple[str, str, str], list[_Moment]] = defaultdict(list)  # by seed, person and rule
        self._policy, self._limits = cache(self._policy_in), cache(self._limits_of)

    def obstacle(self, entry: Any) -> Skip | None:
        if "facts" not in entry.details:
            return "without_facts"
        if entry.text is None:
            return "erased"
        return None if entry.details["tool"] in self._tools else "unknown_tool"

    def judge(self, entry: Any, arguments: Arguments, started: _Moment | None) -> tuple[Tier, tuple[str, ...]]:
        project, moment = self._project, _moment(entry)
        if not (seed := project.seeds.get(entry.seed)):
            return Tier.DENY, ("The seed has been removed.",)
        recorded, tool = RecordedFacts.model_validate(entry.details["facts"]), self._tools[entry.details["tool"]]
        person, uses = project.people.key(entry.actor), {}
        for rule, seconds in self._limits(seed.id, recorded.places, tool).items():
            times = self._uses[seed.id, person, rule]
            uses[rule] = bisect_left(times, moment) - bisect_left(times, _Moment(moment.at - seconds, moment.seq))
        facts = recorded.restored(project.people, entry.actor, tool, arguments, seed.settings.instructions, uses)
        verdict = decide(tool, arguments, self._policy(seed.id, recorded.places), facts)
        # A call that would wait counts only if it did run in the end.
        if used := moment if verdict.tier < Tier.APPROVE else started:
            for rule in verdict.counted:
                insort(self._uses[seed.id, person, rule], used)
        return verdict.tier, verdict.reasons

    def _policy_in(self, seed: str, places: tuple[str, ...]) -> Policy:
        return self._project.policy(self._project.seeds[seed], [Address.parse(place) for place in places])

    def _limits_of(self, seed: str, places: tuple[str, ...], tool: Tool) -> dict[str, float]:
        return limits_of(self._policy(seed, places), tool)


def _read(tx: Tx, start: str, *actions: str) -> Iterator[Any]:
    chain, texts = table_of(AuditEntry).c, table_of(AuditText)
    query = select(chain.seq, chain.at, chain.action, chain.seed, chain.actor, chain.details, texts.c.text)
    query = query.outerjoin(texts, texts.c.seq == chain.seq).where(chain.action.in_(actions), chain.at >= start)
    yield from tx.connection.execute(query.order_by(chain.seq))


def _moment(entry: Any) -> _Moment:
    return _Moment(_time(entry.at), entry.seq)


def _time(written: str) -> float:
    return datetime.fromisoformat(written).timestamp()
