"""Let a source follow releases, have a prefix, and be read over SSH."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "releases",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("source_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("commit", sa.Text(), nullable=False),
        sa.Column("warning", sa.Text(), nullable=True),
        sa.Column("notes", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name=op.f("fk_releases_source_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_releases")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_releases_source_id", "releases", ["source_id", "commit"])
    op.add_column("credentials", sa.Column("public_key", sa.Text(), nullable=True))
    for name in ("ssh_origin", "host_key", "release", "newer_release"):
        op.add_column("sources", sa.Column(name, sa.Text(), nullable=True))
    for name in ("release_range", "tag_prefix", "prefix"):
        op.add_column("sources", sa.Column(name, sa.Text(), server_default=sa.text("''"), nullable=False))
    op.add_column("sources", sa.Column("prereleases", sa.Boolean(), server_default=sa.false(), nullable=False))
