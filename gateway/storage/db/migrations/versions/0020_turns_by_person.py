"""An index by which the console finds a person's turns and name."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_index("turns_by_person", "turns", ["person", "created_at", "id"])
