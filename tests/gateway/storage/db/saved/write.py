"""Saves this version's data as an SQL dump, which every later version has to open and finish.

    python -m tests.gateway.storage.db.saved.write NAME

Add one, named after the version, for each release that has a new migration or stores a new kind of document.
Never change or remove one that was released.
"""

import asyncio
import os
import sqlite3
import sys
import tempfile
from contextlib import AsyncExitStack, closing
from pathlib import Path

from gateway.storage.audit.keys import VARIABLE, Keys
from gateway.storage.project_data import DATABASE_FILE
from tests.fakes import ToolCall
from tests.gateway.app.console.support import Console
from tests.gateway.features.mcp.tracker import running_tracker
from tests.gateway.storage.db.saved import since_0_4
from tests.harness import Site

FOLDER = Path(__file__).parent
KEY = "the signing key of the saved data"
KEYS = Keys({VARIABLE: KEY}, None)
FACT = "my cat is called Pickle"
CALL = {"order": 17, "amount": 20}


async def set_up(site):
    site.config["tools"] = {"modules": ["tests.gateway.storage.db.saved.tools"]}
    desk = await site.desk("telegram", tools=["refund"], stream=False)
    since_0_4.set_up(site)
    return desk


async def play(folder):
    async with Site(folder) as site, AsyncExitStack() as stack:
        desk, tracker = await set_up(site), stack.enter_context(running_tracker())
        site.config["tools"]["mcp"] = {"tracker": {"url": tracker.endpoint, "auth": "person"}}
        await (console := Console(site)).start(**since_0_4.HTTP)
        await (await site.ask(desk.room, "ana", text=FACT)).answered()
        await site.ask(desk.room, "ana", ToolCall("refund", CALL))
        await desk.card()
        await site.settle()
        await since_0_4.play(site, console, KEYS)
        await console.stop()
        await site.stop()


def main(name):
    os.environ[VARIABLE] = KEY
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(Path(folder)))
        with closing(sqlite3.connect(Path(folder, ".seedgate", DATABASE_FILE))) as data:
            (FOLDER / f"{name}.sql").write_text("\n".join(data.iterdump()) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
