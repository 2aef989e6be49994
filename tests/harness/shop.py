"""The tools of the tests' seeds. Each notes its call as it starts."""

import asyncio
from collections import defaultdict

from seedgate import File, ToolContext, ToolError, tool


class Ledger:
    def __init__(self):
        self.calls = []
        self.contexts = []
        self.pages = {}
        self.entered, self.released = defaultdict(asyncio.Event), defaultdict(asyncio.Event)

    def note(self, name, context=None, /, **arguments):
        self.calls.append((name, arguments))
        self.contexts += [context] if context else []

    async def wait_at(self, gate):
        self.entered[gate].set()
        await self.released[gate].wait()


ledger = Ledger()


@tool(read_only=True)
def lookup_order(order: int, context: ToolContext) -> dict:
    """Look up an order."""
    ledger.note("lookup_order", context, order=order)
    return {"order": order, "state": "shipped"}


@tool(category="financial", capabilities=["financial"], preview=lambda order, amount: f"${amount:g} back on #{order}")
async def refund(order: int, amount: float, context: ToolContext) -> str:
    """Refund part of an order."""
    ledger.note("refund", context, order=order, amount=amount)
    return f"refunded order {order}"


@tool
def add_note(text: str) -> str:
    """Add a note to the log."""
    ledger.note("add_note", text=text)
    return "noted"


@tool(category="system", destructive=True)
def delete(name: str) -> str:
    """Delete a record."""
    ledger.note("delete", name=name)
    return f"deleted {name}"


@tool(read_only=True, open_world=True)
def read_page(name: str) -> str:
    """Read a page from outside."""
    ledger.note("read_page", name=name)
    return ledger.pages.get(name, "An ordinary page.")


@tool(category="communication", open_world=True)
def send_email(to: str, body: str) -> str:
    """Send an email."""
    ledger.note("send_email", to=to, body=body)
    return "sent"


@tool(read_only=True)
def report(characters: int) -> str:
    """Make a long report."""
    return ("lorem ipsum " * (characters // 12 + 1))[:characters]


@tool(read_only=True)
def export() -> File:
    """Export the orders."""
    return File("orders.csv", b"order,state\n17,shipped\n")


@tool
def broken(why: str) -> str:
    """Always fails."""
    raise ToolError(why)


@tool(read_only=True)
async def slow_read(gate: str, context: ToolContext) -> str:
    """Read something, slowly."""
    ledger.note("slow_read", context, gate=gate)
    await ledger.wait_at(gate)
    return "read finished"


@tool
async def slow_write(gate: str) -> str:
    """Change something, slowly."""
    ledger.note("slow_write", gate=gate)
    await ledger.wait_at(gate)
    return "write finished"
