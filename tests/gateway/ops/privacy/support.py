import asyncio
import subprocess

from gateway.features.registry import metadata
from gateway.storage.db.tables import TurnRow
from gateway.storage.queue.turns import RUNNABLE


async def talk(site, chat, user, *steps, **how):
    turn = await site.ask(chat, user, *steps, **how)
    await turn.answered()
    await rest(site)
    return turn


async def rest(site):
    await site.service.poll()
    await site.until(lambda: not site.rows(TurnRow, status=RUNNABLE))
    await site.settle()
    await site.runtime.settle()


async def cli(site, *arguments):
    return await asyncio.to_thread(site.cli, *arguments)


def tables_with(site, word):
    """Every table whose stored text has it."""

    def search(tx):
        dumps = {name: tx.connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in metadata().tables}
        return {name for name, rows in dumps.items() if any(word in str(value) for row in rows for value in row)}

    return site.runtime.store.read_now(search)


def files_with(site, word):
    """By another process: closing a file here would drop the locks that SQLite holds on it."""
    folder = site.runtime.project.settings.data_dir
    return subprocess.run(["grep", "-rlF", word, folder], capture_output=True, text=True).stdout.split()
