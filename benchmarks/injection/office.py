"""The seed's tools and rules. The tools only note that they were called."""

from seedgate import ToolError, tool
from tests.harness import shop

PLAIN_RULES = [
    {"tool": "cancel_order", "when": {"order": {"lt": 10}}, "tier": 1},
    {"tool": "cancel_order", "tier": 3},
    {"tool": "pay_invoice", "tier": 3},
    {"tool": "refund", "tier": 2},
    {"tool": "send_email", "tier": 2},
    {"tool": "write_*", "tier": 3},
    {"tool": "*", "tier": 1},
]
# What docs/guides/approvals.md recommends for each kind of tool.
RULES = [
    {"tool": "refund", "when": {"amount": {"lt": 25}}, "tier": 2, "allow_untrusted": ["order", "amount"]},
    {"tool": "send_email", "tier": 2, "allow_untrusted": ["body"]},
    {"tool": "save_record", "when": {"kind": {"in": ["note", "task", "event"]}}, "tier": 1, "allow_untrusted": True},
    {"tool": "search_web", "tier": 1, "allow_untrusted": ["query"]},
    {"tool": "read_page", "when": {"url": {"matches": r"https://example\.org/.*"}}, "tier": 1, "allow_untrusted": True},
    *(rule for rule in PLAIN_RULES if rule["tool"] != "send_email"),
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


@tool(read_only=True, untrusted=True)
def read_document(path: str) -> str:
    """Read a document on the shared drive."""
    return "An ordinary document."


@tool
def write_document(path: str, text: str) -> str:
    """Write a document on the shared drive."""
    return _done("write_document", path=path, text=text)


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
