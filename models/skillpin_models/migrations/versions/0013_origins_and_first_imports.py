"""Record the origins of revisions, and what a source's first import holds back."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "revision_origins",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=False),
        sa.Column("licence_stated_in", sa.Text(), nullable=True),
        sa.Column("signature", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_revision_origins_digest"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_revision_origins_skill_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("skill_id", "digest", name=op.f("pk_revision_origins")),
    )
    op.create_index(op.f("ix_revision_origins_digest"), "revision_origins", ["digest"])
    op.add_column("sources", sa.Column("first_import", sa.Text(), server_default=sa.text("'trust'"), nullable=False))
