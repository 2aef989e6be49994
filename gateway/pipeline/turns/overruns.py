"""Records how the calls ended that were still running when their turns went on without them."""

import contextlib
from dataclasses import replace

from gateway.config.project import Project
from gateway.core.tool.execution import Overrun, Result
from gateway.hitl.approvals import overruns
from gateway.pipeline.turns.calls import post_files
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import CallRow, Conversation, TurnRow
from gateway.storage.db.transaction import Tx


async def collect(runtime: Runtime) -> None:
    """The late results of this process. One that cannot be written is kept for the next time."""
    while overrun := next((each for each in runtime.overruns if not each.job.running), None):
        runtime.overruns.remove(overrun)
        try:
            await runtime.store.write(_record, runtime.project, overrun, overrun.result())
        except Exception:
            runtime.overruns.append(overrun)
            raise


async def close(runtime: Runtime) -> None:
    """Nothing waits for those that still run. Once the lease is gone, their outcome is unknown."""
    with contextlib.suppress(StoreDown):
        await collect(runtime)


async def give_up_orphans(runtime: Runtime) -> None:
    if await runtime.store.read(overruns.orphans, runtime.lease.process):
        await runtime.store.write(overruns.give_up_orphans, runtime.project, runtime.lease.process)


def _record(tx: Tx, project: Project, overrun: Overrun, result: Result) -> None:
    call, tool = overrun.context.call_id, overrun.tool
    row = tx.get(CallRow, id=call)  # it may have been erased
    words = PersonalText(row.person, result.text[:2000]) if row else None
    about = {"call": call, "tool": tool.name, "ending": result.ending, "late": True}
    record(tx, "call.ended", overrun.context.seed, row.person if row else None, words, **about)
    if tool.read_only:  # it changed nothing, and its turn has done without it
        return
    overruns.conclude(tx, project, call, replace(result, files=()))
    if row and (turn := tx.get(TurnRow, id=row.turn)):
        post_files(tx, tx.one(Conversation, id=turn.conversation), row, result)
