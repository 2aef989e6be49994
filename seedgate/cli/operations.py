"""The commands that operate a gateway: `status`, `pause`, `resume`, `outbox`, `backup` and `restore`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from gateway.core.clock import iso
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.places import address_of
from gateway.features.registry import hooks
from gateway.pipeline.accounts.states import account_states
from gateway.runtime.outbox import messages
from gateway.storage import project_data
from gateway.storage.db.tables import Delivery, OutboundMessage
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases, pauses
from gateway.storage.queue.backlog import queue_lengths
from seedgate.cli.common import AsJson, Config, clock, load_project, open_store
from seedgate.cli.output import emit, emit_rows, table

outbox = typer.Typer()

FailedPost = Annotated[int | None, typer.Argument(help="Without one, all that have failed.", min=0, max=2**62)]


def status(config: Config = None, as_json: AsJson = False) -> None:
    """Show the processes, the queues, and the state of each model, account, MCP server, seed and schedule.

    Example: seedgate status --json
    """
    from gateway.ops.health.state import needing_attention
    from gateway.ops.health.survey import survey

    project = load_project(config)
    with open_store(project) as store:
        processes = [process.label for process in store.read_now(leases.serving)]
        accounts, queues = store.read_now(account_states, project), store.read_now(queue_lengths)
        paused = {seed: iso(row.paused_at) for seed, row in store.read_now(pauses.paused).items()}
        states = store.read_now(survey, project)
    health = [vars(each) | {"since": each.since and iso(each.since)} for each in states]
    lines = [
        f"Running as {', '.join(processes)}." if processes else "No gateway is running.",
        table(health, ("kind", "name", "state")),
        "" if accounts else "There are no accounts.",
        table([queues], list(queues)),
        *(f"`{seed}` has been paused since {since}." for seed, since in paused.items()),
        *(f"{each.kind} {each.name}: {each.cause}\n  {each.fix}".strip() for each in needing_attention(states)),
    ]
    report = {"processes": processes, "accounts": accounts, "queues": queues, "paused": paused, "health": health}
    emit(report, as_json, "\n\n".join(filter(None, lines)))


def pause(seed: str, config: Config = None, as_json: AsJson = False) -> None:
    """Stop a seed at once, in every process. Its messages are kept until it is resumed.

    Example: seedgate pause support
    """
    project = load_project(config)
    id = project.seed(seed).id
    with project_data.opened(project, clock(), writes=True) as data:  # a pause has to outlast even a first start
        changed = data.store.write_now(pauses.pause, id, OPERATOR.id)
    text = f"`{id}` {'is now' if changed else 'was already'} paused. `seedgate resume {id}` resumes it."
    emit({"seed": id, "paused": True, "changed": changed}, as_json, text)


def resume(seed: str, config: Config = None, as_json: AsJson = False) -> None:
    """Let a paused seed go on, starting with what it was sent meanwhile.

    Example: seedgate resume support
    """
    project = load_project(config)
    with open_store(project, writes=True) as store:
        freed = store.write_now(pauses.resume, seed, OPERATOR.id, hooks(lambda feature: feature.on_resume))
    if freed is None:
        project.seed(seed)  # only now, since a removed seed can be resumed too
    text = f"`{seed}` was not paused." if freed is None else f"`{seed}` is resumed. Turns that were held: {freed}."
    emit({"seed": seed, "paused": False, "changed": freed is not None, "turns": freed or 0}, as_json, text)


@outbox.command("list")
def list_outbox(config: Config = None, as_json: AsJson = False) -> None:
    """List the posts that are due or have failed.

    Example: seedgate outbox list
    """
    with open_store(load_project(config)) as store:
        found = store.read_now(
            lambda tx: tx.find(OutboundMessage, "id", status=(Delivery.DUE, Delivery.FAILED), draft=False)
        )
    rows = [
        {"id": post.id, "status": post.status, "to": str(address_of(post.account, post.place))}
        | {"kind": post.content.kind, "seed": post.seed, "since": iso(post.due_since), "error": post.error}
        for post in found
    ]
    emit_rows(rows, as_json, ("id", "status", "to", "kind", "since", "error"), "Everything has been delivered.")


@outbox.command()
def retry(id: FailedPost = None, config: Config = None, as_json: AsJson = False) -> None:
    """Send a failed post again.

    Example: seedgate outbox retry 42
    """
    _settle(messages.retry, id, config, as_json, "Due again")


@outbox.command()
def discard(id: FailedPost = None, config: Config = None, as_json: AsJson = False) -> None:
    """Give up on a failed post, so that it is no longer reported.

    Example: seedgate outbox discard 42
    """
    _settle(messages.discard, id, config, as_json, "Discarded")


def _settle(
    action: Callable[[Tx, str, int | None], list[int]], id: int | None, config: Path | None, as_json: bool, done: str
) -> None:
    with open_store(load_project(config), writes=True) as store:
        settled = store.write_now(action, OPERATOR.id, id)
    if id is not None and not settled:
        raise ActionError(f"Post {id} has not failed. `seedgate outbox list` shows those that have.")
    emit(settled, as_json, f"{done}: {', '.join(map(str, settled))}." if settled else "No post has failed.")


def backup(
    file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Copy all data into one file. The gateway may be running.

    Example: seedgate backup monday.backup
    """
    manifest = project_data.back_up(load_project(config), file, clock().now())
    text = f"Wrote {file}. Keep it private: it holds people's messages, and the signing key if Seedgate generated it."
    emit({"file": str(file), "bytes": file.stat().st_size, **manifest.model_dump()}, as_json, text)


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `seedgate backup`.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Replace all data with a backup, and cancel what was open in it.

    Example: seedgate restore monday.backup
    """
    from gateway.ops.restore.replace import restore as restore_data

    done = restore_data(load_project(config), file, clock().now())
    cancelled, replaced = vars(done.cancelled), done.replaced and str(done.replaced)
    lines = [f"Restored the backup of {done.taken_at}."]
    if counts := ", ".join(f"{what}: {count}" for what, count in cancelled.items() if count):
        lines.append(f"Cancelled what was open in it ({counts}).")
    if replaced:
        lines.append(f"The data that it replaced is in {replaced}.")
    emit({"taken_at": done.taken_at, "cancelled": cancelled, "replaced": replaced}, as_json, "\n".join(lines))
