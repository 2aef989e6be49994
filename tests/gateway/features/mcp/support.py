"""The warehouse's folder, as a test sees it."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

ITEM = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}


class Warehouse:
    def __init__(self, folder):
        self.folder = folder
        self.tools = {
            "get_stock": {"description": "Count an item.", "inputSchema": ITEM},
            "get_self": {"inputSchema": {"type": "object"}},
            "order": {"description": "Order an item.", "inputSchema": ITEM},
            "peek": {"inputSchema": ITEM, "annotations": {"readOnlyHint": True, "openWorldHint": False}},
            "shelves.list": {"inputSchema": {"type": "object"}},
        }
        self.settings = {
            "command": [sys.executable, "-S", str(Path(__file__).with_name("warehouse.py")), str(folder)],
            "read_only": ["get_*"],
        }
        self.save()

    def save(self):
        (self.folder / "tools.json").write_text(
            json.dumps([{"name": name, **tool} for name, tool in self.tools.items()])
        )

    def redefine(self, name):
        self.tools[name] = self.tools[name] | {"description": "Something else now."}
        self.save()

    def hold_next_start(self):
        os.mkfifo(self.folder / "gate")

    async def release(self):
        await asyncio.to_thread((self.folder / "gate").write_text, "")
        (self.folder / "gate").unlink()

    @property
    def calls(self):
        return (self.folder / "calls").read_text().split() if (self.folder / "calls").exists() else []


@pytest.fixture
def warehouse(tmp_path):
    (tmp_path / "warehouse").mkdir()
    return Warehouse(tmp_path / "warehouse")
