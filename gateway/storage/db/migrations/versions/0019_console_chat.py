"""Files that people attach in the console, and what its conversations are listed and searched by."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

AT_ONCE = 200


def upgrade() -> None:
    op.create_table(
        "console_uploads",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("message", sa.String()),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("mime", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_console_uploads_message", "console_uploads", ["message"])
    op.add_column("console_messages", sa.Column("search_text", sa.String()))
    _fill_search_text()
    op.create_index("console_messages_by_person", "console_messages", ["person", "id", "chat"])


def _fill_search_text() -> None:
    connection, last = op.get_bind(), 0
    read = sa.text("SELECT id, content FROM console_messages WHERE id > :last ORDER BY id LIMIT :most")
    write = sa.text("UPDATE console_messages SET search_text = :text WHERE id = :id")
    while rows := connection.execute(read, {"last": last, "most": AT_ONCE}).all():
        connection.execute(write, [{"id": id, "text": _text(json.loads(content or "{}"))} for id, content in rows])
        last = rows[-1].id


def _text(content: dict[str, str]) -> str | None:
    return (content.get("markdown") or content.get("name") or "").casefold() or None
