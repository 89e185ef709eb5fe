"""Record patches, their merges, and declared versions."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "merges",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("patched", sa.Text(), nullable=False),
        sa.Column("upstream", sa.Text(), nullable=False),
        sa.Column("base", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("conflicts", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["base"], ["revisions.digest"], name=op.f("fk_merges_base"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_merges_digest"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["patched"], ["revisions.digest"], name=op.f("fk_merges_patched"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_merges_skill_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["upstream"], ["revisions.digest"], name=op.f("fk_merges_upstream"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("skill_id", "patched", "upstream", name=op.f("pk_merges")),
    )
    for column in ("base", "digest", "patched", "upstream"):
        op.create_index(op.f(f"ix_merges_{column}"), "merges", [column])
    op.create_table(
        "patched_revisions",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("upstream", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_patched_revisions_digest"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_patched_revisions_skill_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["upstream"], ["revisions.digest"], name=op.f("fk_patched_revisions_upstream")),
        sa.PrimaryKeyConstraint("skill_id", "digest", name=op.f("pk_patched_revisions")),
    )
    for column in ("digest", "upstream"):
        op.create_index(op.f(f"ix_patched_revisions_{column}"), "patched_revisions", [column])
    op.add_column("revisions", sa.Column("version", sa.Text(), nullable=True))
    op.add_column("updates", sa.Column("patched_by", sa.JSON(none_as_null=True), nullable=True))
