"""Store embeddings."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "embeddings",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("embedded_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_embeddings_digest"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", "model", name=op.f("pk_embeddings")),
    )
