"""All the checks of a project, at once."""

import asyncio
import contextlib
import os
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from channels.contract import Adapter
from channels.findings import Finding
from gateway.config.named_places import named_places
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.core.threads import in_own_thread
from gateway.features.mcp.definitions import Offer
from gateway.features.mcp.inspection import ask_server, name_faults, with_offers
from gateway.features.search.chroma import open_chroma
from gateway.llm.client.sdk import litellm
from gateway.ops.doctor.checks import CheckRunner, Outcome, together
from gateway.ops.doctor.knowledge import examine_knowledge
from gateway.ops.doctor.login import examine_login
from gateway.ops.doctor.models import embedding_seeds, ending_models, examine_embeddings, examine_model, models_in_use
from gateway.ops.doctor.oauth import examine_oauth
from gateway.ops.doctor.sandbox import examine_sandbox
from gateway.pipeline.inbound.routing import overhears
from gateway.runtime.factory import build_runtime, open_adapters
from gateway.runtime.runtime import Runtime
from gateway.storage import project_data
from gateway.storage.audit.keys import PUBLIC_KEY, Keys
from gateway.storage.db import schema
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx

AT_ONCE = 4  # the running gateway shares the platform's rate limits
_FIX = "Check the network, any proxy, and the server's address in the account's settings"


async def examine_account(examiner: CheckRunner, project: Project, name: str, adapter: Adapter[Any]) -> list[Outcome]:
    uses: dict[Address, list[str]] = defaultdict(list)
    for address, use in named_places(project):
        if address.account == name and not address.is_wildcard:
            uses[address].append(use)
    slots = asyncio.Semaphore(AT_ONCE)

    async def examine_place(address: Address) -> list[Outcome]:
        async with slots:
            return await examiner.run(_subject(address, uses[address]), check(address), _FIX)

    async def check(address: Address) -> Finding:
        """A place in which a seed can answer, such as a forum, may still take no post."""
        listens = address in project.bindings
        found = await adapter.examine_place(place_of(address), listens=listens)
        if listens and len(uses[address]) > 1 and found.status != "failed":
            as_destination = await adapter.examine_place(place_of(address), listens=False)
            return as_destination if as_destination.status == "failed" else found
        return found

    own = await examiner.run(f"account {name}", adapter.examine(), _FIX)
    if all(outcome.status == "failed" for outcome in own):
        untried = Finding("skipped", "its account has to work first")
        return own + [examiner.outcome(_subject(address, uses[address]), untried) for address in uses]
    if overhears(project, name):
        own += await examiner.run(f"account {name}", adapter.examine_overhearing(), _FIX)
    return own + await together(map(examine_place, uses))


def _subject(address: Address, uses: Sequence[str]) -> str:
    return f"{address} ({', '.join(dict.fromkeys(uses))})"


# The database and the audit chain's key. Nothing is created, migrated or written.
async def examine_database(examiner: CheckRunner, project: Project) -> list[Outcome]:
    fix = "Check `data_dir` and its disk, or restore a backup"
    if project.settings.database:
        fix = "Check the address and password in `database`, and that the server is running"
    outcomes = await examiner.run("database", in_own_thread(partial(_examine, project)), fix)
    if project.settings.database and outcomes[0].status != "failed":
        outcomes += await examiner.run("backups", in_own_thread(partial(_examine_pg_dump, project)), fix)
    return outcomes


def _examine_pg_dump(project: Project) -> Finding:
    from gateway.storage.backups.postgres import dump_version  # it needs the `postgres` extra

    with contextlib.closing(project_data.database_of(project)) as database, database.engine.connect() as connection:
        server = int(connection.exec_driver_sql("SHOW server_version_num").scalar_one()) // 10_000
    harm = "Until then backups fail, and so does the next upgrade, which begins with one"
    try:
        client = dump_version()
    except ActionError as error:
        return Finding("warning", f"{error} {harm}")
    if client < server:
        fix = f"Install Postgres's client programs in version {server} or later"
        return Finding(
            "failed", f"pg_dump {client} is older than the server, which is Postgres {server}. {fix}. {harm}"
        )
    return Finding("ok", f"pg_dump {client} can back up Postgres {server}")


def _examine(project: Project) -> Finding:
    folder = project.settings.data_dir
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Finding("failed", f"{nearest} is no folder that this user can write to. Make it one, or move `data_dir`")
    if not project_data.exists(project):
        return Finding("ok", f"there is none yet. `seedgate run` makes it in {folder}")
    keys = project_data.keys_of(project, writes=True)
    with contextlib.closing(Store(project_data.database_of(project), Clock(), keys.sign)) as store:
        if not (revision := schema.current(store.database)):
            return Finding("ok", "it answers, and is empty. `seedgate run` makes the tables")
        if schema.is_older(revision):
            return Finding("warning", "it is from an older version. `seedgate run` migrates it, after a backup")
        store.read_now(_check_key, keys)
    return Finding("ok", "it answers, and its audit chain has no other key than this one")


def _check_key(tx: Tx, keys: Keys) -> None:
    if tx.recall(PUBLIC_KEY):  # otherwise, binding would write
        keys.bind(tx)


async def examine_mcp(examiner: CheckRunner, project: Project) -> list[Outcome]:
    """Also checks the tools' names in the config, which `check` cannot know."""
    offers: dict[str, Offer] = {}

    def fix(server: str) -> str:
        return f"Check `tools.mcp.{server}` in gateway.yaml, and that the server is installed or running"

    async def ask(server: str) -> Finding:
        if servers[server].auth:  # what it lists depends on who asks, so the gateway reports faults in the names
            return await examine_oauth(project, server)
        if isinstance(offer := await ask_server(project, server, examiner.secrets), str):
            return Finding("failed", f"{offer.rstrip('. ')}. {fix(server)}")
        offers[server] = offer
        return Finding("ok", f"tools listed: {len(offer.tools)}")

    servers = project.settings.tools.mcp
    outcomes = await together(examiner.run(f"MCP server {name}", ask(name), fix(name)) for name in servers)
    faults = name_faults(with_offers(project, offers), offers) if offers else ()
    return outcomes + [examiner.outcome("MCP tools", Finding("failed", fault)) for fault in faults]


async def examine_chroma(examiner: CheckRunner, runtime: Runtime) -> list[Outcome]:
    """Vectors in `data_dir` need no check: they are made again if they are damaged."""

    async def connect() -> Finding:
        async with open_chroma(runtime.services):  # the client asks the server for its tenant and database
            return Finding("ok", "it answers")

    fix = "Start the server, or correct `chroma` in gateway.yaml"
    return await examiner.run("Chroma server", connect(), fix) if runtime.project.settings.chroma else []


async def examine(project: Project, secrets: Secrets, seconds: float) -> list[Outcome]:
    """`seconds` is the time that each check has."""
    secrets.add(project.secrets)
    examiner, models = CheckRunner(secrets, seconds), await models_in_use(project)
    if embedding_seeds(project) or not all(model.is_local for model in models):
        litellm()  # like the adapters' SDKs, it is imported before any check's time starts to run
    async with _scratch_runtime(project, secrets) as runtime:
        return ending_models(project, models) + await together(
            [
                examine_database(examiner, project),
                *(examine_account(examiner, project, name, adapter) for name, adapter in runtime.adapters.items()),
                *(examine_model(examiner, runtime, model, roles) for model, roles in models.items()),
                examine_embeddings(examiner, runtime),
                examine_chroma(examiner, runtime),
                examine_knowledge(examiner, project),
                examine_sandbox(examiner, project),
                examine_mcp(examiner, project),
                examine_login(examiner, project),
            ]
        )


@contextlib.asynccontextmanager
async def _scratch_runtime(project: Project, secrets: Secrets) -> AsyncIterator[Runtime]:
    """Its data is in memory, so a database that is down hides no other fault. None of its adapters listens."""
    async with contextlib.AsyncExitStack() as stack:
        clock, folder = Clock(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        data = project_data.in_memory(project, clock)
        stack.callback(data.store.close)
        adapters = await stack.enter_async_context(open_adapters(project))
        runtime = build_runtime(project, data, secrets, clock, folder, adapters=adapters)
        yield await stack.enter_async_context(contextlib.aclosing(runtime))
