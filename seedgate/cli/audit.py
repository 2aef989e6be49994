"""`audit`."""

import contextlib
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy.exc import ProgrammingError

from gateway.core.errors import ActionError
from gateway.storage import project_data
from gateway.storage.audit import chain, damage, verification
from gateway.storage.audit.keys import PUBLIC_KEY
from gateway.storage.audit.query import Entry, Filter, entries
from gateway.storage.db.database import StoreDown
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx
from seedgate.cli.common import AsJson, Config, Since, actor_named, clock, load_project, moment, open_store
from seedgate.cli.output import emit, emit_rows

log = logging.getLogger(__name__)
app = typer.Typer()

LISTED = ("seq", "at", "action", "seed", "actor", "details")


@app.command("list")
def list_(
    seed: str | None = None,
    action: Annotated[str | None, typer.Option(help="An action or its start, such as vote or call.")] = None,
    actor: Annotated[str | None, typer.Option(metavar="PERSON")] = None,
    since: Since = None,
    after: Annotated[int, typer.Option(metavar="SEQ", min=0, max=2**62)] = 0,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List the entries, oldest first.

    Example: seedgate audit list --seed support --since 24h
    """
    project = load_project(config)
    actors = tuple(project.people.aliases(actor_named(project, actor))) if actor else ()
    only = Filter(after, moment(project, since) if since else "", seed, action, actors)
    with open_store(project) as store:
        rows = (_listed(entry, as_json) for entry in entries(store, only))
        emit_rows(rows, as_json, LISTED, "There are no such entries.")


def _listed(entry: Entry, as_json: bool) -> Entry:
    row = {name: entry[name] for name in (*LISTED, "text")}
    if not damage.is_damaged(entry):
        return row
    return row | ({"damaged": True} if as_json else {"action": f"{entry['action']} (damaged)"})


@app.command()
def head(config: Config = None, as_json: AsJson = False) -> None:
    """Show the newest entry's hash and the public key. Publish them, and a cut-off tail will show.

    Example: seedgate audit head --json
    """
    with open_store(load_project(config)) as store:
        (seq, hash_), key = store.read_now(chain.head), _public_key(store)
    emit({"seq": seq, "hash": hash_, "public_key": key}, as_json, f"seq: {seq}\nhash: {hash_}\npublic key: {key}")


@app.command()
def export(
    file: Path,
    text: Annotated[bool, typer.Option(help="Include people's text. The chain verifies either way.")] = True,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Write the chain as JSON lines, readable by its owner alone.

    Example: seedgate audit export chain.jsonl
    """
    count = 0
    with open_store(load_project(config)) as store, _file_errors(file):
        _public_key(store)
        with open(file, "w", encoding="utf-8", opener=_private) as lines:
            for entry in entries(store, Filter()):
                lines.write(json.dumps(entry if text else entry | {"salt": None, "text": None}) + "\n")
                count += 1
    emit({"file": str(file), "entries": count}, as_json, f"Wrote {count:,} entries to {file}.")


@app.command()
def verify(
    file: Annotated[Path | None, typer.Argument(help="An export. Without one, the live chain.")] = None,
    public_key: Annotated[str | None, typer.Option(help="With this and a file, no project is needed.")] = None,
    head: Annotated[str | None, typer.Option(metavar="HASH", help="A published hash that must be in it.")] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Check every hash and signature. Exit 1 names the first bad entry.

    Example: seedgate audit verify chain.jsonl --public-key KEY
    """
    with contextlib.ExitStack() as stack:
        if file:
            stack.enter_context(_file_errors(file))
            lines = verification.read_export(file)
        live = None  # the store, if this checks its own chain with its own key
        if not file or public_key is None:
            store = stack.enter_context(open_store(load_project(config)))
            public_key = _public_key(store) if public_key is None else public_key
            lines = lines if file else verification.read_stored(store)
            live = None if file or public_key.strip().lower() != store.read_now(Tx.recall, PUBLIC_KEY) else store
        try:
            verified = verification.verify(lines, public_key, head)
        except verification.BrokenChain as error:
            _record(live, error)
            if as_json:
                emit({"ok": False, "seq": error.seq, "problem": str(error)}, True, "")
            raise
        _record(live, None)
    text = f"All {verified.entries:,} entries verify.\nhead: {verified.hash}\npublic key: {public_key}"
    emit({"ok": True, "entries": verified.entries, "hash": verified.hash, "public_key": public_key}, as_json, text)


@app.command()
def secret(config: Config = None, as_json: AsJson = False) -> None:
    """Print the secret that `seedgate.verify_output` needs. Whoever has it can also sign answers, but not the chain.

    Example: seedgate audit secret
    """
    project = load_project(config)
    with open_store(project) as store:
        _public_key(store)
    with project_data.opened(project, clock(), writes=True) as data:  # which refuses any key but the chain's
        emit({"secret": data.keys.output_secret}, as_json, data.keys.output_secret)


def _record(store: Store | None, broken: verification.BrokenChain | None) -> None:
    """For the overview and `status`. An auditor's account may only be able to read, and still gets the answer."""
    if store and (broken or store.read_now(damage.failed_verification)):
        try:
            store.write_now(damage.record_verification, broken)
        except (StoreDown, ProgrammingError):
            log.warning("The database cannot be written, so the console will not show this result.")


def _private(path: str, flags: int) -> int:
    """An earlier file of that name would otherwise keep its wider permissions."""
    descriptor = os.open(path, flags, 0o600)
    if Path(path).is_file():
        os.fchmod(descriptor, 0o600)
    return descriptor


def _public_key(store: Store) -> str:
    if key := store.read_now(Tx.recall, PUBLIC_KEY):
        return key
    raise ActionError("There is no audit chain yet. It begins with the first `seedgate run`.")


@contextlib.contextmanager
def _file_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ActionError(f"{file}: {error.strerror}.") from None
