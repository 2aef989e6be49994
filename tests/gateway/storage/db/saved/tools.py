"""The tool that the saved approvals wait for. Leave it as it is: a changed definition cancels them."""

from seedgate import tool
from tests.harness import shop


@tool(category="financial", capabilities=["financial"])
async def refund(order: int, amount: float) -> str:
    """Refund part of an order."""
    shop.ledger.note("refund", order=order, amount=amount)
    return f"refunded order {order}"
