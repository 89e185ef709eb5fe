"""Outcomes, tallies and levels."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "work_roles",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("requires", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_work_roles")),
        sa.UniqueConstraint("name", name=op.f("uq_work_roles_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "claimed_levels",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("capacity", sa.Text(), nullable=False),
        sa.Column("level", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["digest"], ["revisions.digest"], name=op.f("fk_claimed_levels_digest"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_claimed_levels")),
    )
    with op.batch_alter_table("claimed_levels", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_claimed_levels_capacity"), ["capacity"], unique=False)

    op.create_table(
        "qualifications",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("capacity", sa.Text(), nullable=False),
        sa.Column("level", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_qualifications_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_qualifications")),
        sa.UniqueConstraint("user_id", "capacity", name=op.f("uq_qualifications_user_id")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("qualifications", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_qualifications_capacity"), ["capacity"], unique=False)

    op.create_table(
        "outcomes",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("check_name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("user_name", sa.Text(), nullable=True),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_outcomes_skill_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("skill_id", "check_name", "key", name=op.f("pk_outcomes")),
    )
    op.create_table(
        "revision_tallies",
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("check_name", sa.Text(), nullable=False),
        sa.Column("passed", sa.BigInteger(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("dropped_from", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_revision_tallies_digest")),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_revision_tallies_skill_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("skill_id", "digest", "check_name", name=op.f("pk_revision_tallies")),
    )
    with op.batch_alter_table("revision_tallies", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_revision_tallies_digest"), ["digest"], unique=False)

    op.create_table(
        "worker_tallies",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("agent_id", sa.BigInteger(), nullable=True),
        sa.Column("user_id", sa.BigInteger(), nullable=True),
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("passed", sa.BigInteger(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["agent_id"], ["agents.id"], name=op.f("fk_worker_tallies_agent_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_worker_tallies_digest")),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_worker_tallies_skill_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_worker_tallies_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_worker_tallies")),
        sa.UniqueConstraint("agent_id", "skill_id", "digest", name=op.f("uq_worker_tallies_agent_id")),
        sa.UniqueConstraint("user_id", "skill_id", "digest", name=op.f("uq_worker_tallies_user_id")),
    )
    with op.batch_alter_table("worker_tallies", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_worker_tallies_digest"), ["digest"], unique=False)
        batch_op.create_index(batch_op.f("ix_worker_tallies_skill_id"), ["skill_id"], unique=False)

    op.add_column("channels", sa.Column("min_outcomes", sa.BigInteger(), server_default=sa.text("0"), nullable=False))
    op.add_column("channels", sa.Column("min_pass_rate", sa.Double(), server_default=sa.text("0"), nullable=False))
