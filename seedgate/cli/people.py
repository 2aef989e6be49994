"""`people`."""

import asyncio
import json
import re
from collections.abc import Iterator
from typing import Annotated

import typer

from gateway.config.project import Project
from gateway.core.addresses import ACCOUNT_NAME, KEY
from gateway.core.errors import ConfigError
from gateway.storage.db.store import Store
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import AuditEntry
from seedgate.cli.common import AsJson, Config, actor_named, clock, load_project, open_store
from seedgate.cli.output import emit

app = typer.Typer()

Person = Annotated[str, typer.Argument(help="A name from `people`, or account:user:ID. All their ids are covered.")]


@app.command()
def export(person: Person, config: Config = None, as_json: AsJson = False) -> None:
    """Print all that is stored about a person, as JSON.

    Example: seedgate people export ana > ana.json
    """
    from gateway.ops.privacy.export import export

    project = load_project(config)
    with open_store(project) as store:
        data = store.read_now(export, _subject(project, store, person))
    emit(data, as_json, json.dumps(data, indent=2, ensure_ascii=False))


@app.command()
def erase(person: Person, config: Config = None, as_json: AsJson = False) -> None:
    """Cancel a person's open work, and remove their text for good. The audit chain stays valid.

    Example: seedgate people erase telegram:user:501
    """
    from gateway.features.forge.lifecycle import tools_in_use
    from gateway.features.search.chroma import discard_vectors
    from gateway.ops.privacy import erasure, vacuum

    project = load_project(config)
    data_dir = project.settings.data_dir
    with open_store(project, writes=True) as store:
        subject = _subject(project, store, person)
        rows = asyncio.run(erasure.erase(store, clock(), project, subject))
        # Before the step that may fail, since a second attempt would find no memories.
        vectors_remain = "memories" in rows and not discard_vectors(data_dir)
        vacuum.scrub(store.database, erasure.tables(project, subject), clock().timeouts)
        tools = store.read_now(tools_in_use, subject)
    left = list(_out_of_reach(project, tools, vectors_remain))
    changed = ", ".join(f"{table} {count}" for table, count in rows.items())
    done = f"`{subject.key}` is erased. Rows: {changed}." if rows else f"No text of `{subject.key}` is stored."
    text = "\n".join([done, "", "This cannot reach:", *(f"- {each}" for each in left)])
    emit({"person": subject.key, "ids": subject.ids, "rows": rows, "not_reached": left}, as_json, text)


def _subject(project: Project, store: Store, person: str) -> Subject:
    """An id that the chain knows is taken as it is, since data outlasts its account's place in the config."""
    try:
        return Subject.of(project, actor_named(project, person).id)
    except ConfigError:
        is_id = re.fullmatch(rf"{ACCOUNT_NAME}:(user|session):[!-~]+|{KEY}:[!-~]+", person)
        if not (is_id and store.read_now(lambda tx: tx.get(AuditEntry, actor=person))):
            raise
        return Subject.of(project, person)


def _out_of_reach(project: Project, tools: list[str], vectors_remain: bool) -> Iterator[str]:
    data_dir = project.settings.data_dir
    yield "The messages on the platforms, and whatever model providers and tools were sent."
    yield "What other people wrote about them, and the seeds' answers to that."
    yield "Backups and exports of the audit chain. After a restore, erase again."
    yield from (f"The automatic backup {file}. Delete it yourself." for file in sorted(data_dir.glob("backups/*")))
    if project.settings.database:
        yield "Postgres's log, replicas and freed space, until they are reused. VACUUM FULL rewrites the tables."
    if vectors_remain:
        yield "Bytes of their memories' vectors, which hold no text. The running gateway deletes them when it stops."
    yield from (f"The forged tool {id}, which a seed uses. `emergent demote` it, and erase again." for id in tools)
