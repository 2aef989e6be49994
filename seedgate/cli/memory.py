"""`memory`."""

import asyncio
from dataclasses import replace
from typing import Annotated

import typer

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import iso
from gateway.core.errors import ActionError, ConfigError
from gateway.core.people import OPERATOR
from gateway.core.places import place_of
from gateway.features.memory import recall, recording, scopes
from gateway.features.memory.recording import index_of
from gateway.features.search.chroma import borrow_vectors
from gateway.runtime.context import TurnContext
from gateway.storage import project_data
from seedgate.cli.common import AsJson, AsPerson, Config, load_project, open_context, open_store
from seedgate.cli.output import emit, emit_rows

app = typer.Typer()

Place = Annotated[str | None, typer.Option("--in", metavar="ADDRESS", help="Only what can be found in this chat.")]
Top = Annotated[int, typer.Option(min=1, max=1000, help="How many to list at most.")]


@app.command()
def search(
    seed: str,
    query: str,
    person: AsPerson = None,
    place: Place = None,
    top: Top = 10,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Search all that a seed remembers, or with --as only what it can find in that person's DM.

    Example: seedgate memory search support "delivery address" --as ana
    """
    project = load_project(config)
    project.seed(seed)
    if not query.strip():
        raise ConfigError("The query is empty. Write what to look for.")
    address = _chat(project, place) if place else None
    hits = asyncio.run(_search(project, seed, query, person, address, top)) if project_data.exists(project) else []
    rows = [
        {
            "id": hit.row.id,
            "text": hit.row.text,
            "scope": hit.row.scope,
            "score": round(hit.score, 3),
            "person": project.people.key(hit.row.person),
            "address": hit.row.address,
            "untrusted": hit.row.untrusted,
            "at": iso(hit.row.created_at),
        }
        for hit in hits
    ]
    emit_rows(rows, as_json, ("id", "score", "scope", "address", "text"), "Nothing was found.")


@app.command()
def forget(seed: str, id: str, config: Config = None, as_json: AsJson = False) -> None:
    """Remove one memory for good.

    Example: seedgate memory forget support 3f9c2a7be01d4c58
    """
    project = load_project(config)
    with open_store(project, writes=True) as store:
        if not store.write_now(recording.forget, OPERATOR, seed, id.strip().lower()):
            project.seed(seed)  # only now, since a removed seed's memories can be forgotten too
            raise ActionError(f"`{seed}` has no memory `{id}`. `seedgate memory search` shows the ids.")
    emit({"seed": seed, "id": id}, as_json, f"`{seed}` has forgotten {id}.")


async def _search(
    project: Project, seed: str, query: str, person: str | None, address: Address | None, top: int
) -> recall.Hits:
    if address and address.peer and not person:
        person = f"{address.account}:{address.chat}"
    async with open_context(project, seed, person) as ctx:
        if address:
            ctx = replace(ctx, address=address, place=place_of(address))
        await _prepare(ctx)
        return await recall.search(
            ctx, query, scopes.readable_partitions(ctx, untrusted=True) if person or address else None, top
        )


async def _prepare(ctx: TurnContext) -> None:
    """Unlike a turn, a command can wait until the vectors are complete."""
    runtime = ctx.runtime
    if runtime.folder and not runtime.project.settings.chroma:
        await asyncio.to_thread(borrow_vectors, runtime.project.settings.data_dir, runtime.folder)
    await (await index_of(ctx)).keep_up()
    await runtime.settle()


def _chat(project: Project, place: str) -> Address:
    try:
        address = project.names.address(place)
    except ValueError as error:
        raise ConfigError(f"{error}.") from None
    if address.is_wildcard:
        raise ConfigError(f"`{place}` is many chats. Write account:ID or account:user:ID.")
    return address
