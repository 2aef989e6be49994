"""The tools that the saved approvals wait for. Leave them as they are: a changed definition cancels them."""

from seedgate import tool
from tests.harness import shop


@tool(category="financial", capabilities=["financial"])
async def refund(order: int, amount: float) -> str:
    """Refund part of an order."""
    shop.ledger.note("refund", order=order, amount=amount)
    return f"refunded order {order}"


@tool
def add_note(text: str) -> str:
    """Add a note to the log."""
    shop.ledger.note("add_note", text=text)
    return "noted"
