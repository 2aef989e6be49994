"""`launch_agency`, from its admission to its report. After a wait or a restart it runs again from here."""

import json
from collections.abc import Sequence

from pydantic import JsonValue

from gateway.core.tool.execution import Result
from gateway.features.teams.admission import admit
from gateway.features.teams.launches import REASONS, WITHIN, Launch, State, Step
from gateway.features.teams.requests import LaunchRequest, SeatRequest
from gateway.features.teams.roster import Failed, LimitReached, Utterance
from gateway.features.teams.seats import Seats
from gateway.features.teams.strategies import Team
from gateway.llm.client.usage import Usage
from gateway.runtime.context import BuiltInContext

LONGEST_ANSWER, LONGEST_SUMMARY = 16_000, 1000


async def launch(request: LaunchRequest, context: BuiltInContext) -> Result:
    outer, saved = WITHIN.get(), context.subcalls.progress
    state = State.model_validate(saved) if saved else await admit(request, context, outer)
    launched = Launch(request, context, state, outer)
    siblings = outer.state.nested if outer else set()
    siblings.add(context.call_id)
    answer, failure = None, None
    try:
        answer = await Team(request.plan(), Seats(launched), Utterance(request.goal, context.untrusted)).work()
    except (Failed, LimitReached) as error:
        failure = str(error)
    finally:
        launched.save()
    siblings.remove(context.call_id)
    return Result(json.dumps(_report(launched, answer, failure), ensure_ascii=False), untrusted=context.untrusted)


def _report(launch: Launch, answer: Utterance | None, failure: str | None) -> dict[str, JsonValue]:
    """With no answer of the team's, the text is that of the last seat that had one."""
    state, context, steps = launch.state, launch.context, list(launch.state.steps.values())
    limit = "budget_exhausted" if launch.out_of_budget else state.limit
    text, reason = answer.text if answer else _last_answer(steps), REASONS[limit] if limit else failure
    return {
        "status": limit or ("completed" if answer else "failed"),
        **({"reason": reason} if reason else {}),
        "agencyId": context.call_id,
        "text": text[:LONGEST_ANSWER],
        "truncated": len(text) > LONGEST_ANSWER,
        "seats": [_seat(seat, [step for step in steps if step.role == seat.role]) for seat in launch.request.seats],
        "usage": _usage(state.spent),
        "coordinatorUsage": _usage(*(step.usage for step in steps if step.role is None)),
        "durationMs": round(state.elapsed * 1000),
        "provenance": {"turn": context.turn_context.turn, "depth": len(launch.lineage), "untrusted": context.untrusted},
    }


def _seat(seat: SeatRequest, steps: Sequence[Step]) -> JsonValue:
    last = steps[-1] if steps else None
    return {
        "role": seat.role,
        "form": seat.form,
        "status": "not_run" if not last else "cut" if last.turn else "failed" if last.failure else "completed",
        "calls": len(steps),
        "summary": ((last and last.failure) or _last_answer(steps))[:LONGEST_SUMMARY],
        "usage": _usage(*(step.usage for step in steps)),
    }


def _last_answer(steps: Sequence[Step]) -> str:
    return next((step.answer for step in reversed(steps) if step.answer), "")


def _usage(*parts: Usage) -> JsonValue:
    usage = sum(parts, Usage())
    return {
        "promptTokens": usage.prompt_tokens,
        "completionTokens": usage.completion_tokens,
        "totalTokens": usage.total_tokens,
        "costUSD": usage.cost_usd and round(usage.cost_usd, 8),
    }
