"""Add rules to sets, and tags to revisions."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "revision_tags",
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_revision_tags_digest"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tag", "digest", name=op.f("pk_revision_tags")),
    )
    with op.batch_alter_table("revision_tags", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_revision_tags_digest"), ["digest"], unique=False)

    op.create_table(
        "agent_rules",
        sa.Column("agent_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=True),
        sa.Column("stem", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_agent_rules_agent_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name=op.f("fk_agent_rules_source_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("agent_id", "kind", "value", name=op.f("pk_agent_rules")),
    )
    with op.batch_alter_table("agent_rules", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_agent_rules_kind"), ["kind"], unique=False)
        batch_op.create_index(batch_op.f("ix_agent_rules_source_id"), ["source_id"], unique=False)

    op.add_column("revisions", sa.Column("tags_recorded", sa.Boolean(), server_default=sa.false(), nullable=False))
