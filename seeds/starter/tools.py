"""Sample tools. The orders are made up, and what changes is kept in memory, so a restart resets it.

They are for staff, who may see every order. For customers, give each tool a `customer` argument, check that the order
is theirs, and have the seed fill it in: `bind: {lookup_order: {customer: requester}}`.
"""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from seedgate import ToolContext, ToolError, tool


@dataclass
class Order:
    customer: str
    item: str
    total: float
    status: str
    refunds: dict[str, float] = field(default_factory=dict)  # by the id of the call that made each

    @property
    def refunded(self) -> float:
        return round(sum(self.refunds.values()), 2)


ORDERS = {
    1001: Order("Ana Silva", "desk lamp", 89.00, "delivered"),
    1002: Order("Ravi Patel", "keyboard", 149.00, "in transit"),
    1003: Order("Mei Chen", "coffee grinder", 64.50, "delivered"),
}


def find(order: int) -> Order:
    if order not in ORDERS:
        raise ToolError(f"There is no order {order}. The orders are {', '.join(map(str, ORDERS))}.")
    return ORDERS[order]


@tool(read_only=True)
def lookup_order(order: int) -> str:
    """Get the status and details of an order."""
    found = find(order)
    summary = f"Order {order} is {found.status}. It is a {found.item} for {found.customer}, at ${found.total:.2f}."
    return f"{summary} ${found.refunded:.2f} was refunded." if found.refunds else summary


@tool(read_only=True)
def list_orders() -> str:
    """List all orders, with their status."""
    return "\n".join(map(lookup_order, ORDERS))


def describe_refund(order: int, amount: float) -> str:
    if found := ORDERS.get(order):
        return f"Refund ${amount:.2f} to {found.customer} for order {order} ({found.item}, ${found.total:.2f})"
    return f"Refund ${amount:.2f} for order {order}, which does not exist"


@tool(category="financial", capabilities=["financial"], preview=describe_refund)
async def refund(order: int, amount: float, context: ToolContext) -> str:
    """Refund an amount in dollars for an order."""
    found = find(order)
    # A retried call has the same id. Hand it to your payment provider as the idempotency key.
    if context.call_id not in found.refunds:
        left = round(found.total - found.refunded, 2)
        if not 0.01 <= amount <= left:
            raise ToolError(f"Nothing was refunded. The amount must be above $0 and at most ${left:.2f}.")
        found.refunds[context.call_id] = round(amount, 2)
    return f"Refunded ${found.refunds[context.call_id]:.2f} to {found.customer} for order {order}."


@tool(read_only=True)
def time_in(city: str) -> str:
    """Get the current time in a city."""
    wanted = city.strip().replace(" ", "_").lower()
    for zone in sorted(available_timezones()):
        if wanted in (zone.lower(), zone.lower().rpartition("/")[2]):
            return f"It is {datetime.now(ZoneInfo(zone)):%H:%M on %A} in {city}."
    raise ToolError(f"{city} has no time zone named after it. Try the nearest large city, such as Tokyo.")


TODOS: dict[str, dict[str, str]] = {}  # by person, then by the id of the call that made each


@tool(idempotent=True)
async def add_todo(task: str, context: ToolContext) -> str:
    """Add a task to the user's to-do list."""
    tasks = TODOS.setdefault(context.requester, {})
    tasks[context.call_id] = task
    return f"Added. The to-do list is now: {'; '.join(tasks.values())}."
