"""The durable door: every call of a gateway's turn passes the guard here, and is recorded before and after."""

from gateway.approvals.editing import Proposal
from gateway.basics.people import Actor
from gateway.config.project import Seed
from gateway.guard.checking import resolve
from gateway.identities import afresh
from gateway.loop.turn import Call, Parked, Turn
from gateway.running.calls import Calls, Go
from gateway.runtime import Runtime
from gateway.store.tables import Approval, CallRow
from gateway.store.transaction import Tx
from gateway.tools import running
from gateway.tools.definition import ToolContext
from gateway.tools.running import Result
from gateway.work.turns import Claim


class Stopped(Exception):
    """The requester has stopped the turn."""


async def pass_through(runtime: Runtime, claim: Claim, seed: Seed, turn: Turn, call: Call) -> Result | Parked:
    resolved = resolve(seed.tools, call.tool, call.arguments)
    proposal = resolved if isinstance(resolved, str) else await Proposal.of(*resolved, runtime.secrets)
    voters = await _voters(runtime, call)
    step = await runtime.store.write(Calls(runtime.project, claim, turn).admit, call, proposal, voters)
    if step is None:
        raise Stopped
    if not isinstance(step, Go):
        return step
    requester = runtime.project.people.key(turn.requester.id)
    context = ToolContext(turn.seed, requester, turn.address, call.id, step.approvers)
    result = await running.run(step.tool, step.arguments, context, seed.settings.limits.tool_timeout, runtime.secrets)
    return await runtime.store.insist(Calls(runtime.project, claim, turn).finish, call, result)


async def _voters(runtime: Runtime, call: Call) -> dict[str, Actor]:
    """A transaction cannot ask a platform, so voters' roles are looked up just before it."""
    votes = await runtime.store.read(_votes, call.id) if runtime.project.roles else ()
    return {vote.id: await afresh(runtime, vote) for vote in votes}


def _votes(tx: Tx, call: str) -> tuple[Actor, ...]:
    row = tx.get(CallRow, id=call, started_at=None)
    return tx.one(Approval, id=row.approval).votes if row else ()
