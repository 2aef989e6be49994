"""The database and the audit chain's key. Nothing is created, migrated or written."""

import contextlib
import os
from functools import partial

from channels.findings import Finding
from gateway import storage
from gateway.audit.keys import PUBLIC_KEY, Keys
from gateway.basics.clock import Clock
from gateway.basics.threads import in_own_thread
from gateway.config.project import Project
from gateway.diagnosis.checks import Examiner, Outcome
from gateway.store import schema
from gateway.store.store import Store
from gateway.store.transaction import Tx


async def examine_database(examiner: Examiner, project: Project) -> list[Outcome]:
    fix = "Check `data_dir` and its disk, or restore a backup"
    if project.settings.database:
        fix = "Check the address and password in `database`, and that the server is running"
    return await examiner.run("database", in_own_thread(partial(_examine, project)), fix)


def _examine(project: Project) -> Finding:
    folder = project.settings.data_dir
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Finding("failed", f"{nearest} is no folder that this user can write to. Make it one, or move `data_dir`")
    if not storage.exists(project):
        return Finding("ok", f"there is none yet. `seedgate run` makes it in {folder}")
    keys = storage.keys_of(project, writes=True)
    with contextlib.closing(Store(storage.database_of(project), Clock(), keys.sign)) as store:
        if not (revision := schema.current(store.database)):
            return Finding("ok", "it answers, and is empty. `seedgate run` makes the tables")
        if schema.is_older(revision):
            return Finding("warning", "it is from an older version. `seedgate run` migrates it, after a backup")
        store.read_now(_check_key, keys)
    return Finding("ok", "it answers, and its audit chain has no other key than this one")


def _check_key(tx: Tx, keys: Keys) -> None:
    if tx.recall(PUBLIC_KEY):  # otherwise, binding would write
        keys.bind(tx)
