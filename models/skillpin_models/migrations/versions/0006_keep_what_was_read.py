"""Keep what each reviewer has read, and give summaries their signatures and folds."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "adopted_passages",
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_adopted_passages_digest")),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_adopted_passages_skill_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("reviewer", "signature", "skill_id", "digest", name=op.f("pk_adopted_passages")),
    )
    op.create_index(op.f("ix_adopted_passages_skill_id"), "adopted_passages", ["skill_id"])

    op.create_table(
        "readings",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_readings_digest")),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_readings_skill_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("skill_id", "reviewer", "digest", name=op.f("pk_readings")),
    )
    op.create_table(
        "viewed_files",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_viewed_files_skill_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("skill_id", "reviewer", "signature", name=op.f("pk_viewed_files")),
    )
    op.add_column("summaries", sa.Column("edit", sa.Text(), nullable=True))
    op.add_column("summaries", sa.Column("own_name", sa.Text(), nullable=True))
    op.add_column("summaries", sa.Column("lines", sa.BigInteger(), nullable=True))
    op.add_column("summaries", sa.Column("folds", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("summaries", sa.Column("passages", sa.JSON(none_as_null=True), nullable=True))
