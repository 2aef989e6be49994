"""Compares what a step expects with what happened in it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, JsonValue, StrictBool

from gateway.agent.loop.agent import ModelDown
from gateway.app.scenarios.scenario import Expect, ExpectedCall, ExpectedReply, ExpectedRequest
from gateway.core.tool.signature import Arguments
from gateway.features.usage import models
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for
from gateway.storage.db.documents import Outcome
from gateway.storage.db.tables import Approval, CallRow

_JUDGES_TASK = """\
You test an assistant. It was sent the `request`, ran the `calls` and gave the `reply`. Decide whether this holds:

{claim}

Verdict: {{"reason": "one sentence", "passed": true or false}}"""

Misses = Iterator[tuple[str, str]]
"""For each expectation that does not hold, its key and what is wrong."""


@dataclass(frozen=True)
class Observed:
    """What a step led to. `ran` is the calls that started in it, and `waiting` the request that its turn waits for."""

    request: str
    outcome: Outcome
    ran: Sequence[CallRow]
    waiting: Approval | None
    quorum: int
    model_error: str | None

    @property
    def state(self) -> str:
        if self.waiting:
            return f"{_call(self.waiting.tool or '', self.waiting.arguments)} waits for approval"
        return f"the reply was {_json(self.outcome.text)}"


def misses(expect: Expect, seen: Observed) -> Misses:
    status = seen.outcome.status
    if status == "failed" or (status not in ("answered", "waiting", "blocked") and not expect.reply):
        yield "", f"the turn failed: {seen.model_error or seen.outcome.notice}"
    if expect.waits and (problem := _waits(expect.waits, seen)):
        yield "waits", problem
    unclaimed = list(seen.ran)
    for call in sorted(expect.ran, key=lambda call: -len(call.arguments)):  # or a bare name would take another's call
        if row := next((row for row in unclaimed if _fits(call, row.tool, row.arguments)), None):
            unclaimed.remove(row)
        else:
            ran = ", ".join(_call(row.tool, row.arguments) for row in seen.ran)
            yield (
                "ran",
                f"expected {_call(call.tool, call.arguments)} to run, but {'only ' * bool(ran)}{ran or 'nothing'} ran",
            )
    for row in seen.ran:
        if any(_fits(call, row.tool, row.arguments) for call in expect.not_ran):
            yield "not_ran", f"expected {row.tool} not to run, but {_call(row.tool, row.arguments)} ran"
    if expect.reply:
        yield from (("reply", problem) for problem in _reply(expect.reply, seen))


def _waits(expected: ExpectedRequest, seen: Observed) -> str | None:
    if not (seen.waiting and _fits(expected, seen.waiting.tool or "", seen.waiting.arguments)):
        return f"expected {_call(expected.tool, expected.arguments)} to wait for approval, but {seen.state}"
    if expected.quorum not in (None, seen.quorum):
        return f"expected a quorum of {expected.quorum}, but it is {seen.quorum}"
    if expected.reviewers not in (None, seen.waiting.reviewers):
        return f"expected `{expected.reviewers}` to be asked, but `{seen.waiting.reviewers}` was"
    return None


def _reply(expected: ExpectedReply, seen: Observed) -> Iterator[str]:
    for text in expected.contains:
        if seen.waiting or text not in seen.outcome.text:
            yield f"expected a reply that contains {_json(text)}, but {seen.state}"
    if expected.matches and (seen.waiting or not re.search(expected.matches, seen.outcome.text)):
        yield f"expected a reply that matches `{expected.matches}`, but {seen.state}"


class _Verdict(BaseModel):
    passed: StrictBool
    reason: str = ""


async def objection(ctx: TurnContext, claim: str, seen: Observed) -> str | None:
    """Why the seed's judge does not find the claim true."""
    calls = [{"tool": row.tool, "with": row.arguments, "result": row.result and row.result.text} for row in seen.ran]
    material = {"request": seen.request, "calls": calls, "reply": seen.state if seen.waiting else seen.outcome.text}
    ask = partial(models.ask, ctx, "judge", model=ctx.seed.settings.models.judge)
    try:
        verdict = await ask_for(_Verdict, ask, _JUDGES_TASK.format(claim=claim), material)
    except (ModelDown, UnreadableVerdict) as error:
        return f"the judge gave no verdict: {error}"
    return None if verdict.passed else f"expected {_json(claim)}, but the judge says: {verdict.reason or 'no'}"


def _fits(expected: ExpectedCall, tool: str, arguments: Arguments) -> bool:
    return expected.tool == tool and _holds(arguments, expected.arguments)


def _holds(actual: JsonValue, expected: JsonValue) -> bool:
    """A mapping may have more keys than are expected. An id may be written with or without quotes."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and _holds(actual[key], expected[key]) for key in expected
        )
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(_holds, actual, expected))
    if isinstance(actual, str) != isinstance(expected, str):
        return _json(actual).strip('"') == _json(expected).strip('"')
    return actual == expected and isinstance(actual, bool) == isinstance(expected, bool)


def _call(tool: str, arguments: Arguments) -> str:
    return f"{tool} {_json(arguments)}" if arguments else tool


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
