"""On Postgres, a conversation with work has a Procrastinate job. A job holds nothing that the turns' rows do not."""

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, inspect, text

from gateway.storage.db.transaction import TurnQueued, Tx

QUEUE = "seedgate"
TASK = "drain"

_MANAGER = JobManager(SyncPsycopgConnector())  # never opened: it is lent the transaction's connection
_WAITING = text("SELECT queueing_lock FROM procrastinate_jobs WHERE status = 'todo' AND queueing_lock = ANY(:locks)")
_REMOVE = text("DELETE FROM procrastinate_jobs WHERE id = ANY(:ids)")
_STALLED = text("""
    SELECT job.id FROM procrastinate_jobs job LEFT JOIN procrastinate_workers worker ON worker.id = job.worker_id
    WHERE job.status = 'doing' AND job.queue_name = :queue
    AND (worker.id IS NULL OR worker.last_heartbeat < clock_timestamp() - make_interval(secs => :silence))
""")
_JOBLESS = text("""
    SELECT DISTINCT conversation FROM turns WHERE status IN ('queued', 'running')
    AND NOT EXISTS (SELECT FROM procrastinate_jobs job WHERE job.lock = conversation)
""")


def install(connection: Connection) -> None:
    if not inspect(connection).has_table("procrastinate_jobs"):
        connection.exec_driver_sql(SchemaManager.get_schema(), execution_options={"no_parameters": True})


def defer(tx: Tx) -> None:
    """A hook: the job commits with the turn.

    One that still waits is enough. Even if it starts this moment, its claim is a write, and so comes after this one.
    """
    if not (woken := dict.fromkeys(each.conversation for each in tx.signals if isinstance(each, TurnQueued))):
        return
    waiting = set(tx.values(_WAITING, locks=list(woken)))
    if new := [_job(conversation) for conversation in woken if conversation not in waiting]:
        _MANAGER.batch_defer_jobs(new, tx.connection.connection.driver_connection)


def remove(tx: Tx, ids: list[int]) -> None:
    tx.connection.execute(_REMOVE, {"ids": ids})


def need_recovery(tx: Tx, silence: float) -> bool:
    return bool(tx.values(_STALLED, queue=QUEUE, silence=silence) or tx.values(_JOBLESS))


def recover(tx: Tx, silence: float) -> None:
    """Retry the jobs of workers that have been silent so long, and give a job to any work that has none.

    A retry is a new job, so a process that wakes from a pause cannot finish its successor's.
    """
    remove(tx, tx.values(_STALLED, queue=QUEUE, silence=silence))
    tx.signals.extend(map(TurnQueued, tx.values(_JOBLESS)))


def _job(conversation: str) -> Job:
    return Job(
        queue=QUEUE,
        task_name=TASK,
        lock=conversation,
        queueing_lock=conversation,
        task_kwargs={"conversation": conversation},
    )
