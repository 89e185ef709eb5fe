"""Keep what machines report."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "held_sets",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_held_sets")),
        sa.UniqueConstraint("fingerprint", name=op.f("uq_held_sets_fingerprint")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "held_revisions",
        sa.Column("set_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("skill_id", sa.BigInteger(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_id"], ["held_sets.id"], name=op.f("fk_held_revisions_set_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("set_id", "name", name=op.f("pk_held_revisions")),
    )
    with op.batch_alter_table("held_revisions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_held_revisions_digest"), ["digest"], unique=False)
        batch_op.create_index(batch_op.f("ix_held_revisions_skill_id"), ["skill_id"], unique=False)

    op.create_table(
        "machines",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("token_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("reported_by", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("set_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["held_sets.id"], name=op.f("fk_machines_set_id")),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name=op.f("fk_machines_token_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_machines")),
        sa.UniqueConstraint("token_id", "key", name=op.f("uq_machines_token_id")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("machines", schema=None) as batch_op:
        batch_op.create_index("ix_machines_by_age", ["token_id", "seen_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_machines_reported_by"), ["reported_by"], unique=False)
        batch_op.create_index(batch_op.f("ix_machines_seen_at"), ["seen_at"], unique=False)
        batch_op.create_index(batch_op.f("ix_machines_set_id"), ["set_id"], unique=False)

    op.create_table(
        "dropped_revisions",
        sa.Column("machine_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["machine_id"], ["machines.id"], name=op.f("fk_dropped_revisions_machine_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("machine_id", "digest", name=op.f("pk_dropped_revisions")),
    )
    with op.batch_alter_table("dropped_revisions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_dropped_revisions_digest"), ["digest"], unique=False)

    with op.batch_alter_table("pulled_skills", schema=None) as batch_op:
        batch_op.add_column(sa.Column("machines", sa.BigInteger(), server_default="0", nullable=False))
