"""The vector store: a folder, a server, or this process's memory. It is given ids and vectors, and never a text."""

import asyncio
import contextlib
import hashlib
import logging
import secrets
import shutil
import sqlite3
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock, Timeout
from yarl import URL

from gateway.core.threads import in_own_thread
from gateway.runtime.runtime import Services
from gateway.storage.audit.keys import PUBLIC_KEY
from gateway.storage.db.transaction import Tx

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from chromadb.api.models.Collection import Collection

log = logging.getLogger(__name__)

T = TypeVar("T")

FOLDER = "vectors"
SERVER_PATIENCE = 30
_LOCK, _TO_DISCARD = f"{FOLDER}.lock", f"{FOLDER}.discard"


class Chroma:
    """The vector store's client.

    `owner` keeps apart the gateways that share a server, or the agents that share a process.
    """

    def __init__(self, client: "ClientAPI", owner: str, is_remote: bool = False) -> None:
        self._client, self._owner, self._is_remote = client, _digest(owner), is_remote

    async def call(self, work: Callable[[], T]) -> T:
        if not self._is_remote:
            return await asyncio.to_thread(work)
        async with asyncio.timeout(SERVER_PATIENCE):  # Chroma's client would wait for ever
            return await in_own_thread(work)

    def collection(self, name: str, model: str) -> "Collection":
        """Each model has its own, so another model starts with an empty one."""
        full_name = f"{self._prefix(name)}{_digest(model)}"
        return self._client.get_or_create_collection(
            full_name, configuration={"hnsw": {"space": "ip"}}, embedding_function=None
        )

    def drop(self, name: str | None = None, but: "Collection | None" = None) -> None:
        """The vectors of one collection, whatever their model, or else all of this owner's."""
        for each in self._client.list_collections():
            if each.name.startswith(self._prefix(name)) and not (but and each.name == but.name):
                self._client.delete_collection(each.name)

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]  # every client has it, but their interface omits it

    def _prefix(self, name: str | None) -> str:
        return f"seedgate-{self._owner}-" + (f"{_digest(name)}-" if name else "")


@contextlib.asynccontextmanager
async def open_chroma(services: Services) -> AsyncIterator[Chroma]:
    with contextlib.ExitStack() as stack:
        if server := services.project.settings.chroma:
            owner = await services.store.read(Tx.recall, PUBLIC_KEY) or secrets.token_hex()
            async with asyncio.timeout(SERVER_PATIENCE):
                client = await in_own_thread(partial(_connect, URL(server.get_secret_value())))
            chroma = stack.enter_context(contextlib.closing(Chroma(client, owner, is_remote=True)))
        elif services.folder and _take(services.folder, stack):
            stack.callback(_discard_if_due, services.folder)
            client = await asyncio.to_thread(_open_or_replace, services.folder)
            chroma = stack.enter_context(contextlib.closing(Chroma(client, FOLDER)))
        else:
            client = await asyncio.to_thread(_connect, None)
            chroma = stack.enter_context(contextlib.closing(Chroma(client, secrets.token_hex())))
            stack.callback(chroma.drop)
        yield chroma


def borrow_vectors(data_dir: Path, folder: Path) -> None:
    """Only one process may open the files, so a command works on a copy. What that lacks is embedded again."""
    try:
        shutil.copytree(data_dir / FOLDER, folder / FOLDER)
    except OSError:
        shutil.rmtree(folder / FOLDER, ignore_errors=True)


def discard_vectors(data_dir: Path) -> bool:
    """Chroma's files keep a deleted vector's bytes, so all of them go, and are made again.

    False if a gateway has them open. It then deletes them when it stops, or after a crash when it next opens them.
    """
    if (data_dir / FOLDER).exists():
        (data_dir / _TO_DISCARD).touch()
        try:
            with FileLock(data_dir / _LOCK, blocking=False):
                _discard_if_due(data_dir)
        except Timeout:
            return False
    return True


def _discard_if_due(data_dir: Path) -> None:
    if (data_dir / _TO_DISCARD).exists():
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(data_dir / FOLDER)
        (data_dir / _TO_DISCARD).unlink()


def _take(folder: Path, stack: contextlib.ExitStack) -> bool:
    try:
        stack.enter_context(FileLock(folder / _LOCK, blocking=False))
    except Timeout:
        log.warning("Another process has the vectors in %s, so this one keeps its own in memory.", folder)
        return False
    return True


def _open_or_replace(data_dir: Path) -> "ClientAPI":
    """It is checked first, since Chroma cannot open a path again once it has failed there."""
    _discard_if_due(data_dir)
    folder = data_dir / FOLDER
    if (file := folder / "chroma.sqlite3").exists() and not _is_sound(file):
        log.warning("The vectors in %s are damaged, and are being made again.", folder)
        shutil.rmtree(folder)
    return _connect(folder)


def _is_sound(file: Path) -> bool:
    with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(sqlite3.connect(file)) as connection:
        return connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    return False


def _connect(place: URL | Path | None) -> "ClientAPI":
    import chromadb.config

    settings = chromadb.config.Settings(anonymized_telemetry=False, _env_file=None)
    if isinstance(place, URL):
        return chromadb.HttpClient(str(place).rstrip("/"), place.port or 0, place.scheme == "https", settings=settings)
    return chromadb.PersistentClient(place, settings) if place else chromadb.EphemeralClient(settings)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
