"""Add channels and revocations, and let a destination choose the acts that it hears of."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "channels",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("has_own_owners", sa.Boolean(), nullable=False),
        sa.Column("cooldown_seconds", sa.BigInteger(), nullable=False),
        sa.Column("required_checks", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channels")),
        sa.UniqueConstraint("name", name=op.f("uq_channels_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "channel_owners",
        sa.Column("channel_id", sa.BigInteger(), nullable=False),
        sa.Column("owner_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["channels.id"], name=op.f("fk_channel_owners_channel_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["owners.id"], name=op.f("fk_channel_owners_owner_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("channel_id", "owner_id", name=op.f("pk_channel_owners")),
    )
    op.create_index(op.f("ix_channel_owners_owner_id"), "channel_owners", ["owner_id"])

    op.create_table(
        "channel_moves",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("channel_id", sa.BigInteger(), nullable=False),
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["channels.id"], name=op.f("fk_channel_moves_channel_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_channel_moves_digest")),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_channel_moves_skill_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channel_moves")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_channel_moves_digest"), "channel_moves", ["digest"])
    op.create_index(op.f("ix_channel_moves_of_skill"), "channel_moves", ["channel_id", "skill_id"])
    op.create_index(op.f("ix_channel_moves_skill_id"), "channel_moves", ["skill_id"])

    op.create_table(
        "channel_pins",
        sa.Column("channel_id", sa.BigInteger(), nullable=False),
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["channels.id"], name=op.f("fk_channel_pins_channel_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_channel_pins_digest")),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_channel_pins_skill_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("channel_id", "skill_id", name=op.f("pk_channel_pins")),
    )
    op.create_index(op.f("ix_channel_pins_digest"), "channel_pins", ["digest"])
    op.create_index(op.f("ix_channel_pins_skill_id"), "channel_pins", ["skill_id"])

    op.create_table(
        "revocations",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("skill_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("skill", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_revocations_digest")),
        sa.ForeignKeyConstraint(["skill_id"], ["skills.id"], name=op.f("fk_revocations_skill_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_revocations")),
    )
    op.create_index(op.f("ix_revocations_skill_id"), "revocations", ["skill_id"])

    op.add_column("destinations", sa.Column("acts", sa.Text(), server_default="promoted revoked", nullable=False))
    for table in ("agents", "feeds"):
        # Alembic would rebuild the table to add a foreign key on SQLite, and that deletes the rows that depend on it.
        key = f"CONSTRAINT fk_{table}_channel_id REFERENCES channels (id)"
        op.execute(f"ALTER TABLE {table} ADD COLUMN channel_id BIGINT {key}")
        op.create_index(op.f(f"ix_{table}_channel_id"), table, ["channel_id"])
