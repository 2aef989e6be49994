"""The core's tables. Times are seconds since 1970. Every row that holds someone's text names them in `person`.

A feature's tables are in its own package.
"""

from gateway.storage.db.tables.approvals import Admission, Approval, Flag, Grant, Kind, RuleUse, Status
from gateway.storage.db.tables.audit import AuditEntry, AuditText
from gateway.storage.db.tables.health import HealthReport, Level
from gateway.storage.db.tables.outbox import ConsoleMessage, ConsoleUpload, Delivery, OutboundMessage, PostedMessage
from gateway.storage.db.tables.pauses import Pause
from gateway.storage.db.tables.processes import AccountState, Note, Process
from gateway.storage.db.tables.turns import CallRow, Conversation, InboxEntry, MessagePart, TurnRow, TurnStatus

__all__ = [
    "AccountState",
    "Admission",
    "Approval",
    "AuditEntry",
    "AuditText",
    "CallRow",
    "ConsoleMessage",
    "ConsoleUpload",
    "Conversation",
    "Delivery",
    "Flag",
    "Grant",
    "HealthReport",
    "InboxEntry",
    "Kind",
    "Level",
    "MessagePart",
    "Note",
    "OutboundMessage",
    "Pause",
    "PostedMessage",
    "Process",
    "RuleUse",
    "Status",
    "TurnRow",
    "TurnStatus",
]
