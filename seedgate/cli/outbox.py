"""`outbox`."""

from typing import Annotated

import typer

from gateway.core.clock import iso
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.places import address_of
from gateway.runtime.outbox import messages
from gateway.storage.db.tables import Delivery, OutboundMessage
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import emit, emit_rows

app = typer.Typer()


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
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


@app.command()
def retry(
    id: Annotated[int | None, typer.Argument(help="Without one, all that have failed.", min=0, max=2**62)] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Send a failed post again.

    Example: seedgate outbox retry 42
    """
    with open_store(load_project(config), writes=True) as store:
        retried = store.write_now(messages.retry, OPERATOR.id, id)
    if id is not None and not retried:
        raise ActionError(f"Post {id} has not failed. `seedgate outbox list` shows those that have.")
    emit(retried, as_json, f"Due again: {', '.join(map(str, retried))}." if retried else "No post has failed.")
