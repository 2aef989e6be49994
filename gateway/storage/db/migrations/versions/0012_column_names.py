"""The columns `rationale` and `partition`."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for table in ("approvals", "calls"):
        op.alter_column(table, "grounds", new_column_name="rationale")
    for table in ("memories", "passages"):
        op.alter_column(table, "shelf", new_column_name="partition")
