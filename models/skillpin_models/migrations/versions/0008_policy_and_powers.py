"""Add the policy, expected findings, stored powers and diffs, and the findings of checks."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "analysis_claims",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("subject", name=op.f("pk_analysis_claims")),
    )
    op.create_table(
        "policy",
        sa.Column("row", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("set_by", sa.Text(), nullable=False),
        sa.Column("set_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_policy")),
    )
    op.create_table(
        "inventories",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("is_complete", sa.Boolean(), nullable=False),
        sa.Column("kinds", sa.Text(), nullable=False),
        sa.Column("hosts", sa.Text(), nullable=False),
        sa.Column("powers", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_inventories_digest"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", "version", name=op.f("pk_inventories")),
    )
    op.create_table(
        "expected_findings",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("finding_id", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_expected_findings_skill_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("skill_id", "finding_id", name=op.f("pk_expected_findings")),
    )
    with op.batch_alter_table("summaries", schema=None) as batch_op:
        batch_op.add_column(sa.Column("is_complete", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("headlines", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("powers", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("changes", sa.LargeBinary(), nullable=True))

    with op.batch_alter_table("verdicts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("findings", sa.JSON(none_as_null=True), nullable=True))
