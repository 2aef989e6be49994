"""The tables. Times are seconds since 1970. Every row that holds someone's text names them in `person`.

The core's are named here, and a feature's come from its own module, so that a command declares only those it reads.
"""

from gateway.storage.db.tables.approvals import Admission, Approval, Flag, Grant, Kind, RuleUse, Status
from gateway.storage.db.tables.audit import AuditEntry, AuditText
from gateway.storage.db.tables.outbox import ConsoleMessage, Delivery, OutboundMessage
from gateway.storage.db.tables.processes import AccountState, Note, Process
from gateway.storage.db.tables.turns import CallRow, Conversation, InboxEntry, TurnRow, TurnStatus

__all__ = [
    "AccountState",
    "Admission",
    "Approval",
    "AuditEntry",
    "AuditText",
    "CallRow",
    "ConsoleMessage",
    "Conversation",
    "Delivery",
    "Flag",
    "Grant",
    "InboxEntry",
    "Kind",
    "Note",
    "OutboundMessage",
    "Process",
    "RuleUse",
    "Status",
    "TurnRow",
    "TurnStatus",
]
