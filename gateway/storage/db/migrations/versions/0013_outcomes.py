"""A turn's outcome. A program may still ask about its earlier turns, so theirs are copied from the audit chain."""

import contextlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_ENDINGS = sa.text(
    "SELECT audit.seq, audit.about, audit.action, audit.details, audit_texts.text FROM audit "
    "JOIN turns ON turns.id = audit.about JOIN conversations ON conversations.id = turns.conversation "
    "LEFT JOIN audit_texts ON audit_texts.seq = audit.seq "
    "WHERE conversations.account = 'python' AND audit.action IN ('answer', 'turn.failed', 'turn.stopped') "
    "AND audit.seq > :after ORDER BY audit.seq LIMIT 1000"
)
_STORE = sa.text("UPDATE turns SET outcome = :outcome WHERE id = :id")
_BY_CAUSE = {
    "input blocked": {"status": "blocked", "notice": "I cannot help with that message: a safety check refused it."},
    "output blocked": {"status": "blocked", "notice": "I had an answer, but a safety check held it back."},
    "empty answer": {"status": "empty"},
    "stopped": {"status": "stopped"},
}


def upgrade() -> None:
    op.add_column("turns", sa.Column("outcome", sa.Text(), nullable=True))
    connection, after = op.get_bind(), 0
    while page := connection.execute(_ENDINGS, {"after": after}).all():
        for _, turn, action, details, text in page:
            with contextlib.suppress(AttributeError, ValueError):  # `audit verify` names a damaged entry
                connection.execute(_STORE, {"id": turn, "outcome": json.dumps(_outcome(action, details, text))})
        after = page[-1].seq


def _outcome(action: str, details: str, text: str | None) -> dict[str, object]:
    if action == "answer" and text:
        return {"status": "answered", "signed": json.loads(text)}
    cause = "its text has been erased" if action == "answer" else str(json.loads(details).get("why", "stopped"))
    status = "step limit" if cause.startswith("I stopped after ") else "failed"
    return {"status": status, "cause": cause, **_BY_CAUSE.get(cause, {})}
