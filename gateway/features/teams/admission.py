"""Whether a launch may start, and with how much. Each refusal has a code, and says what would work."""

from collections import Counter
from collections.abc import Mapping

from sqlmodel import col, select

from gateway.config.agencies import SHORTEST_DEADLINE_MS
from gateway.core.settings import suggest
from gateway.core.tool.definition import Tool
from gateway.features.teams.launches import REASONS, Launch, State
from gateway.features.teams.personas import persona_of
from gateway.features.teams.requests import LAUNCH_AGENCY, LaunchRequest, Refused, SeatRequest
from gateway.features.usage import ledger
from gateway.features.usage.caps import daily_caps
from gateway.llm.client.meter import Allowance, Amount
from gateway.llm.client.prices import has_price
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.storage.db.tables import CallRow, TurnRow
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses, turns

ROLE = "team"
"""In the usage ledger."""

MIN_TOKENS = 500  # with less, no seat could answer
_NOT_DELEGABLE = {"adapt_personality", "manage_skills", "create_workflow", "self_evaluate", "discover_capabilities"}


async def admit(request: LaunchRequest, context: BuiltInContext, outer: Launch | None) -> State:
    ctx = context.turn_context
    _check_size(request, ctx, outer)
    for seat in request.seats:
        _check_tools(seat, context.tools)
        _check_member(seat, ctx, outer)
    for member, count in Counter(seat.member for seat in request.seats).items():
        if member and count > 1:
            raise Refused("duplicate_member", f"{member} has {count} seats. Give it one.")
    for id in filter(None, (seat.persona_id for seat in request.seats)):
        if await ctx.store.read(pauses.is_paused, id):
            raise Refused("member_unavailable", f"personaId `{id}` is paused.")
    # A write, so that it comes after the ledger's rows that are still queued.
    left, others = await ctx.store.write(lambda tx: (_left(tx, ctx), _in_flight(tx, context)))
    if outer and (limit := outer.limit):
        raise Refused("parent_launch_closed", f"{REASONS[limit]} Answer with what you have.")
    if (len(outer.state.nested) if outer else others) >= (most := ctx.seed.settings.agencies.max_concurrent):
        raise Refused("concurrency_exceeded", f"the most teams at a time here is {most}, and they are still at work.")
    return _granted(request, ctx, left & (outer.meter if outer else ctx.meter).left)


def _check_size(request: LaunchRequest, ctx: TurnContext, outer: Launch | None) -> None:
    bounds = ctx.seed.settings.agencies
    if outer and len(outer.lineage) >= bounds.max_depth:
        raise Refused("depth_exceeded", f"teams may be {bounds.max_depth} deep. Do this part yourself.")
    if len(request.seats) > bounds.max_seats:
        raise Refused("too_many_seats", f"there are {len(request.seats)}, and the most is {bounds.max_seats}.")


def _check_tools(seat: SeatRequest, own: Mapping[str, Tool]) -> None:
    for name in seat.tools:
        if name not in own:
            hint = suggest(name[:64], filter(lambda each: is_delegable(own[each]), own), "tools for a seat")
            raise Refused("unknown_tool", f"you have no tool `{name[:64]}` to give to `{seat.role}`. {hint}")
        if not is_delegable(own[name]):
            raise Refused("tool_not_allowed", f"`{name}` is for you alone. Take it from `{seat.role}`.")


def is_delegable(tool: Tool) -> bool:
    """Not memory, nor what changes the seed, nor a composed tool, whose steps could be either."""
    composed = tool.composite and tool.name != LAUNCH_AGENCY
    return not (composed or tool.category == "memory" or tool.name in _NOT_DELEGABLE)


def _check_member(seat: SeatRequest, ctx: TurnContext, outer: Launch | None) -> None:
    if not seat.member:
        return
    bounds = ctx.seed.settings.agencies
    known = list(bounds.members if seat.agent_key else bounds.personas)
    if not known:
        raise Refused("seat_form_unsupported", f"nobody can be seated by `{seat.form}` here. Write `instructions`.")
    if not persona_of(ctx, seat):
        raise Refused("unknown_member", f"{seat.member} is not one of: {', '.join(known)}.")
    if outer and any(seat.member == other.member for launch in outer.lineage for other in launch.request.seats):
        raise Refused("member_unavailable", f"{seat.member} has a seat in a team that this one would be part of.")


def _in_flight(tx: Tx, context: BuiltInContext) -> int:
    """The conversation's other turns can only be waiting, each for at most one launch of its own."""
    ctx = context.turn_context
    others = select(TurnRow.id).where(
        TurnRow.conversation == ctx.conversation, col(TurnRow.status).in_(turns.OPEN), TurnRow.id != ctx.turn
    )
    launches = select(CallRow.turn).where(CallRow.tool == LAUNCH_AGENCY, col(CallRow.turn).in_(others))
    running = launches.where(col(CallRow.started_at).is_not(None), col(CallRow.result).is_(None))
    return len(tx.values(running.distinct()))


def _left(tx: Tx, ctx: TurnContext) -> Allowance:
    """The least of what the turn's launches have left over, and of what is left of each of today's budgets."""
    project, bounds = ctx.project, ctx.seed.settings.agencies
    calls = [call for call in ledger.calls_of(tx, ctx.turn) if call.role == ROLE]
    used = sum((Amount(call.prompt_tokens + call.completion_tokens, call.cost_usd) for call in calls), Amount())
    left = Allowance(bounds.max_launch_tokens, bounds.max_launch_cost_usd) - used
    for cap in daily_caps(tx, ctx):
        left &= cap.allowance - cap.spent(tx, project)
    return left


def _granted(request: LaunchRequest, ctx: TurnContext, left: Allowance) -> State:
    bounds = ctx.seed.settings.agencies
    tokens = int(left.limits["tokens"] * bounds.budget_share)
    usd = (Allowance(usd=left.usd and left.usd * bounds.budget_share) & Allowance(usd=request.budget_usd)).usd
    if tokens < MIN_TOKENS or (usd is not None and usd <= 0):
        raise Refused("budget_unavailable", "too little is left of this turn's budget. Answer with what you have.")
    if usd:
        _require_prices(request, ctx)
    deadline = min(max(request.deadline_ms or bounds.default_deadline_ms, SHORTEST_DEADLINE_MS), bounds.max_deadline_ms)
    tokens = min(tokens, request.max_tokens or tokens)
    return State(tokens=tokens, usd=usd, seconds=deadline / 1000)


def _require_prices(request: LaunchRequest, ctx: TurnContext) -> None:
    personas = filter(None, (persona_of(ctx, seat) for seat in request.seats))
    own = ctx.seed.settings.model or ctx.project.settings.model
    if not all(map(has_price, filter(None, (own, *(persona.model for persona in personas))))):
        advice = " Leave out `budgetUsd`." * bool(request.budget_usd)
        raise Refused(
            "budget_unavailable", f"a model's price is not known, so no limit in dollars can be kept.{advice}"
        )
