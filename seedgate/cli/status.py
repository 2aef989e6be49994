"""`status`."""

from gateway.core.clock import iso
from gateway.pipeline.accounts.states import account_states
from gateway.storage.queue import leases, pauses
from gateway.storage.queue.backlog import queue_lengths
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import emit, table


def status(config: Config = None, as_json: AsJson = False) -> None:
    """Show the processes, accounts, queues and paused seeds.

    Example: seedgate status --json
    """
    project = load_project(config)
    with open_store(project) as store:
        processes = [process.label for process in store.read_now(leases.serving)]
        accounts, queues = store.read_now(account_states, project), store.read_now(queue_lengths)
        paused = {seed: iso(row.paused_at) for seed, row in store.read_now(pauses.paused).items()}
    lines = [
        f"Running as {', '.join(processes)}." if processes else "No gateway is running.",
        table(accounts, ("name", "platform", "state", "detail")) or "There are no accounts.",
        table([queues], list(queues)),
        *(f"`{seed}` has been paused since {since}." for seed, since in paused.items()),
    ]
    emit(
        {"processes": processes, "accounts": accounts, "queues": queues, "paused": paused}, as_json, "\n\n".join(lines)
    )
