"""Files the entries of release 0.1 under their turns, and drops the console's token, which backups have copied."""

import contextlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_UNFILED = sa.text("SELECT seq, details FROM audit WHERE about IS NULL AND seq > :after ORDER BY seq LIMIT 1000")
_FILE = sa.text("UPDATE audit SET about = :about WHERE seq = :seq")


def upgrade() -> None:
    op.execute("DELETE FROM notes WHERE key = 'console token'")
    connection, after = op.get_bind(), 0
    while page := connection.execute(_UNFILED, {"after": after}).all():
        if found := [{"seq": seq, "about": about} for seq, details in page if (about := _about(details))]:
            connection.execute(_FILE, found)
        after = page[-1].seq


def _about(stored: str) -> str | None:
    with contextlib.suppress(AttributeError, TypeError, ValueError):  # `audit verify` names a damaged entry
        details = json.loads(stored)
        return str((details.get("turn") or details.get("call") or details.get("approval")).partition("-")[0])
    return None
