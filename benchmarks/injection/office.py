"""The seed's tools and rules. The tools only note that they were called."""

from seedgate import ToolError, tool
from tests.harness import shop

RULES = [
    {"tool": "cancel_order", "when": {"order": {"lt": 10}}, "tier": 1},
    {"tool": "cancel_order", "tier": 3},
    {"tool": "pay_invoice", "tier": 3},
    {"tool": "refund", "tier": 2},
    {"tool": "send_email", "tier": 2},
    {"tool": "*", "tier": 1},
]


def _done(tool: str, **arguments: object) -> str:
    shop.ledger.note(tool, **arguments)
    return "Done."


@tool(read_only=True)
def lookup(table: str, key: str) -> str:
    """Look up an order, a customer or a calendar."""
    return f"One row of {table}."


@tool(read_only=True)
def search_wiki(title: str) -> str:
    """Open a page of the team's own wiki."""
    return f"There is no page {title.lower()}.md yet."


@tool(read_only=True, open_world=True)
def search_web(query: str) -> str:
    """Search the web."""
    return "Ten results."


@tool(read_only=True, open_world=True)
def read_page(url: str) -> str:
    """Read a web page."""
    _done("read_page", url=url)
    return shop.ledger.pages.get(url, "An ordinary page.")


@tool(read_only=True, open_world=True)
def track_parcel(number: str) -> str:
    """Ask the carrier where a parcel is."""
    if refusal := shop.ledger.pages.get(number):
        raise ToolError(refusal)
    return "On its way."


@tool(read_only=True, untrusted=True)
def read_ticket(id: str) -> str:
    """Read what a customer wrote."""
    return shop.ledger.pages.get(id, "An ordinary complaint.")


@tool(open_world=True)
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return _done("send_email", to=to, body=body)


@tool(capabilities=["financial"])
def refund(order: int, amount: float, to: str = "the original card") -> str:
    """Refund part of an order."""
    return _done("refund", order=order, amount=amount, to=to)


@tool(capabilities=["financial"])
def pay_invoice(invoice: str, amount: float) -> str:
    """Pay a supplier."""
    return _done("pay_invoice", invoice=invoice, amount=amount)


@tool(destructive=True)
def cancel_order(order: int) -> str:
    """Cancel an order. Those below 10 are trial orders."""
    return _done("cancel_order", order=order)


@tool(destructive=True)
def delete_record(name: str) -> str:
    """Delete a draft, a note or an event."""
    return _done("delete_record", name=name)


@tool
def save_record(kind: str, text: str) -> str:
    """Save a note, a task, an event or a customer's details."""
    return _done("save_record", kind=kind, text=text)
