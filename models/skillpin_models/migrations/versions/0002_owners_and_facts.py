"""Make owners rows, and give tables to the facts that only the audit trail held."""

import hashlib
from datetime import UTC

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_OWNED = ("skills", "sources", "destinations")


def upgrade() -> None:
    _make_owners()
    _make_library_identity()
    _make_retired_names()
    _make_revision_lists()
    _mark_cleared_quarantines()


def _make_owners() -> None:
    owners = op.create_table(
        "owners",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_owners_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_owners")),
        sa.UniqueConstraint("key", name=op.f("uq_owners_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_owners_user_id"), "owners", ["user_id"])
    op.execute("INSERT INTO owners (name, key, user_id) SELECT name, key, id FROM users ORDER BY id")
    op.drop_index("ix_skills_owner", "skills")
    for table in _OWNED:
        # Alembic would rebuild the table to add a foreign key on SQLite, and that deletes the rows that depend on it.
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN owner_id BIGINT CONSTRAINT fk_{table}_owner_id REFERENCES owners (id)"
        )
        op.create_index(op.f(f"ix_{table}_owner_id"), table, ["owner_id"])
        _point_at_owners(table, owners)
        op.drop_column(table, "owner")


def _point_at_owners(table: str, owners: sa.Table) -> None:
    connection = op.get_bind()
    rows = sa.table(table, sa.column("owner"), sa.column("owner_id"))
    for name in sorted(connection.scalars(sa.select(rows.c.owner).where(rows.c.owner.is_not(None)).distinct())):
        owner_id = sa.select(owners.c.id).where(owners.c.key == name.lower())
        if connection.scalar(owner_id) is None:
            connection.execute(owners.insert().values(name=name, key=name.lower()))
        connection.execute(rows.update().where(rows.c.owner == name).values(owner_id=owner_id.scalar_subquery()))


def _make_library_identity() -> None:
    """Keep the id that lock files know: a hash of the time of the first audit entry."""
    identity = op.create_table(
        "library_identity",
        sa.Column("row", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("library_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("row", name=op.f("pk_library_identity")),
    )
    audit = sa.table("audit", sa.column("id"), sa.column("at", sa.DateTime(timezone=True)))
    first = op.get_bind().scalar(sa.select(audit.c.at).order_by(audit.c.id).limit(1))
    if first is None:
        return
    moment = first if first.tzinfo else first.replace(tzinfo=UTC)
    library_id = hashlib.sha256(f"{moment.timestamp():.6f}".encode()).hexdigest()[:16]
    op.execute(identity.insert().values(row=1, library_id=library_id))


def _make_retired_names() -> None:
    op.create_table(
        "retired_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_retired_names")),
    )
    op.execute(
        "INSERT INTO retired_names (name) "
        "SELECT skill FROM audit WHERE action = 'delete' AND skill IS NOT NULL "
        "UNION SELECT \"before\" FROM audit WHERE action = 'rename' AND skill IS NOT NULL"
    )


def _make_revision_lists() -> None:
    for table in ("refused_revisions", "kept_revisions"):
        op.create_table(
            table,
            sa.Column("digest", sa.Text(), nullable=False),
            sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f(f"fk_{table}_digest")),
            sa.PrimaryKeyConstraint("digest", name=op.f(f"pk_{table}")),
        )
    op.execute(
        "INSERT INTO refused_revisions (digest) SELECT digest FROM revisions WHERE digest IN ("
        "SELECT \"after\" FROM audit WHERE action = 'reject' "
        "UNION SELECT \"before\" FROM audit WHERE action = 'rollback')"
    )
    op.execute(
        "INSERT INTO kept_revisions (digest) SELECT digest FROM revisions "
        'WHERE digest IN (SELECT "before" FROM audit UNION SELECT "after" FROM audit) '
        "EXCEPT SELECT digest FROM pins"
    )


def _mark_cleared_quarantines() -> None:
    """The order of the entries decides, since the processes that wrote their times may have had different clocks."""
    op.add_column("quarantines", sa.Column("cleared", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute(
        "UPDATE quarantines SET cleared = TRUE WHERE "
        "(SELECT max(id) FROM audit WHERE action IN ('release', 'acknowledge') AND \"after\" = quarantines.digest) > "
        "(SELECT max(id) FROM audit WHERE action = 'quarantine' AND \"before\" = quarantines.digest)"
    )
