"""Allow compressed contents, let snapshots share their sets, and index every foreign key."""

from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_ROWS_AT_ONCE = 1000
_UNINDEXED = [
    "adopted_passages.digest",
    "comments.digest",
    "deleted_skills.digest",
    "pins.digest",
    "proposals.base",
    "proposals.digest",
    "quarantines.digest",
    "readings.digest",
    "rejections.digest",
    "revision_files.sha256",
    "sign_offs.digest",
    "skills.pin",
    "skills.upstream",
    "snapshot_skills.digest",
    "snapshots.set_id",
    "updates.digest",
    "verdicts.digest",
    "withheld_revisions.quarantine_id",
]


def upgrade() -> None:
    op.add_column("blobs", sa.Column("full_size", sa.BigInteger(), nullable=True))
    set_ids = _first_snapshot_of_each_set()
    for table in ("snapshot_skills", "snapshots"):
        op.execute(f"CREATE TABLE former_{table} AS SELECT * FROM {table}")
        op.drop_table(table)
    _make_snapshot_tables()
    _copy_snapshots(set_ids)
    for table in ("former_snapshot_skills", "former_snapshots"):
        op.drop_table(table)
    for table, column in (name.split(".") for name in _UNINDEXED):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _first_snapshot_of_each_set() -> dict[int, int]:
    """Map each snapshot's id to that of the first one with the same skills, which becomes the id of their set."""
    query = sa.text(
        "SELECT id, skill_id, name, digest FROM snapshots LEFT JOIN snapshot_skills ON snapshot_id = id "
        "ORDER BY id, skill_id"
    )
    first: dict[tuple[object, ...], int] = {}
    with op.get_bind().execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        return {
            snapshot_id: first.setdefault(tuple(row[1:] for row in own), snapshot_id)
            for snapshot_id, own in groupby(rows, key=lambda row: row.id)
        }


def _make_snapshot_tables() -> None:
    op.create_table(
        "snapshot_sets",
        sa.Column("id", _ID, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_snapshot_sets")),
        sa.UniqueConstraint("fingerprint", name=op.f("uq_snapshot_sets_fingerprint")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "snapshots",
        sa.Column("id", _ID, nullable=False),
        sa.Column("agent_id", _ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("set_id", _ID, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["agents.id"], name=op.f("fk_snapshots_agent_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["set_id"], ["snapshot_sets.id"], name=op.f("fk_snapshots_set_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_snapshots")),
        sa.UniqueConstraint("agent_id", "key", name=op.f("uq_snapshots_agent_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_snapshots_expires_at"), "snapshots", ["expires_at"])
    op.create_index("ix_snapshots_by_age", "snapshots", ["agent_id", "expires_at"])
    op.create_table(
        "snapshot_skills",
        sa.Column("set_id", _ID, nullable=False),
        sa.Column("skill_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_snapshot_skills_digest")),
        sa.ForeignKeyConstraint(
            ["set_id"], ["snapshot_sets.id"], name=op.f("fk_snapshot_skills_set_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("set_id", "skill_id", name=op.f("pk_snapshot_skills")),
    )
    op.create_index(op.f("ix_snapshot_skills_skill_id"), "snapshot_skills", ["skill_id"])


def _copy_snapshots(set_ids: dict[int, int]) -> None:
    if not set_ids:
        return
    connection = op.get_bind()
    sets = [{"id": set_id} for set_id in sorted(set(set_ids.values()))]
    connection.execute(sa.text("INSERT INTO snapshot_sets (id) VALUES (:id)"), sets)
    op.execute(
        "INSERT INTO snapshot_skills (set_id, skill_id, name, digest) SELECT snapshot_id, skill_id, name, digest "
        "FROM former_snapshot_skills WHERE snapshot_id IN (SELECT id FROM snapshot_sets)"
    )
    op.create_index("ix_former_snapshots_id", "former_snapshots", ["id"])
    copy = sa.text(
        "INSERT INTO snapshots (agent_id, key, set_id, created_at, expires_at) "
        "SELECT agent_id, key, :set_id, created_at, expires_at FROM former_snapshots WHERE id = :id"
    )
    connection.execute(copy, [{"id": snapshot_id, "set_id": set_id} for snapshot_id, set_id in set_ids.items()])
    if connection.dialect.name == "postgresql":
        op.execute("SELECT setval(pg_get_serial_sequence('snapshot_sets', 'id'), max(id)) FROM snapshot_sets")
