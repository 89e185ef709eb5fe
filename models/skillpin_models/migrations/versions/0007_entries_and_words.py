"""Give a report's entries rows of their own, fold the descriptions of pins, and mark unread answers."""

import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    _make_scan_entries()
    _fold_descriptions()
    op.create_index("ix_skills_standing", "skills", ["source_id", "state", "approved", "name"])
    op.create_index(op.f("ix_audit_skill_id"), "audit", ["skill_id"])
    op.add_column("proposals", sa.Column("answer_unread", sa.Boolean(), server_default=sa.false(), nullable=False))


def _make_scan_entries() -> None:
    entries = op.create_table(
        "scan_entries",
        sa.Column("source_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("skill_id", sa.BigInteger(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("moved_from", sa.Text(), nullable=True),
        sa.Column("problems", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name=op.f("fk_scan_entries_source_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["skill_id"], ["skills.id"], name=op.f("fk_scan_entries_skill_id"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("source_id", "position", name=op.f("pk_scan_entries")),
    )
    op.create_index("ix_scan_entries_skill_id", "scan_entries", ["skill_id", "source_id", "position"])
    connection = op.get_bind()
    scans = sa.table("last_scans", sa.column("source_id"), sa.column("entries", sa.JSON()))
    skills = sa.table("skills", sa.column("id"), sa.column("source_id"), sa.column("name"), sa.column("path"))
    for source_id in connection.scalars(sa.select(scans.c.source_id)).all():
        own_skills = connection.execute(sa.select(skills).where(skills.c.source_id == source_id))
        skill_ids = {(skill.name, skill.path): skill.id for skill in own_skills}
        report = connection.scalar(sa.select(scans.c.entries).where(scans.c.source_id == source_id)) or []
        rows = [
            {"source_id": source_id, "position": position, "skill_id": skill_ids.get((entry["name"], entry["path"]))}
            | {column: _storable(entry[column]) for column in ("name", "path", "outcome", "digest", "moved_from")}
            | {"problems": entry["problems"] or []}
            for position, entry in enumerate(report)
        ]
        if rows:
            connection.execute(entries.insert(), rows)
    op.drop_column("last_scans", "entries")


def _storable(text: str | None) -> str | None:
    """JSON could hold NUL and lone surrogates, which a column of text cannot."""
    return text and text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _fold_descriptions() -> None:
    op.add_column("skills", sa.Column("folded_description", sa.Text(), server_default="", nullable=False))
    connection = op.get_bind()
    pinned = sa.text("SELECT id, description FROM skills JOIN revisions ON digest = pin")
    rows = [
        {"id": skill_id, "folded": unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", description).casefold())}
        for skill_id, description in connection.execute(pinned)
    ]
    if rows:
        connection.execute(sa.text("UPDATE skills SET folded_description = :folded WHERE id = :id"), rows)
