"""Withhold what holds quarantined instructions, and keep deletions and settings past a disconnect."""

import codecs
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_FRONTMATTER = re.compile(r"\A.*?^---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIRST_HEADING = re.compile(r"\A(?:#+[ \t].*|.+\n=+[ \t]*)\n")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_FEWEST_WORDS_TO_SEARCH = 8
_FEWEST_WORDS_OF_A_BODY = 4
_IN_FORCE = "skill_id IN (SELECT id FROM skills WHERE quarantined_at IS NOT NULL)"


def upgrade() -> None:
    _make_deleted_skills()
    _make_former_sources()
    _make_withheld_revisions()


def _make_deleted_skills() -> None:
    op.create_table(
        "deleted_skills",
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("upstream_name", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_deleted_skills_digest")),
        sa.PrimaryKeyConstraint("repository", "upstream_name", name=op.f("pk_deleted_skills")),
    )
    op.execute(
        "INSERT INTO deleted_skills (repository, upstream_name, path) "
        "SELECT repository, upstream_name, min(path) FROM deletions JOIN sources ON sources.id = source_id "
        "GROUP BY repository, upstream_name"
    )


def _make_former_sources() -> None:
    op.create_table(
        "former_sources",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("subpath", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("had_webhook", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_former_sources")),
        sqlite_autoincrement=True,
    )


def _make_withheld_revisions() -> None:
    withheld = op.create_table(
        "withheld_revisions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("quarantine_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["revisions.digest"], name=op.f("fk_withheld_revisions_digest")),
        sa.ForeignKeyConstraint(
            ["quarantine_id"], ["quarantines.id"], name=op.f("fk_withheld_revisions_quarantine_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", "quarantine_id", name=op.f("pk_withheld_revisions")),
    )
    # The first release clears a quarantine that is still in force when someone acknowledges a twin.
    op.execute(
        f"UPDATE quarantines SET cleared = FALSE WHERE {_IN_FORCE} "
        "AND id IN (SELECT max(id) FROM quarantines GROUP BY skill_id)"
    )
    for quarantine in _rows(f"SELECT id, skill_id, digest, {_IN_FORCE} AS in_force FROM quarantines WHERE NOT cleared"):
        digests = _holders(quarantine.digest)
        if not quarantine.in_force:
            digests -= _pinned_knowingly(quarantine.skill_id)
        op.bulk_insert(withheld, [{"digest": digest, "quarantine_id": quarantine.id} for digest in sorted(digests)])


def _holders(quarantined: str) -> set[str]:
    """Return the present and former pins that have a SKILL.md with the instructions of this revision."""
    (manifest, *_) = _rows(
        "SELECT sha256 FROM revision_files WHERE digest = :digest AND lower(path) = 'skill.md' ORDER BY position",
        digest=quarantined,
    )
    body = _body(manifest.sha256)
    without_heading = " ".join(_FIRST_HEADING.sub("", body).split())
    is_distinctive = len(_WORD.findall(without_heading)) >= _FEWEST_WORDS_TO_SEARCH
    is_stub = len(_WORD.findall(body)) < _FEWEST_WORDS_OF_A_BODY
    candidates = _rows(
        "SELECT digest, sha256 FROM revision_files "
        "WHERE (lower('/' || path) LIKE '%/skill.md' OR sha256 = :sha256) "
        "AND digest IN (SELECT digest FROM pins UNION SELECT digest FROM snapshot_skills)",
        sha256=manifest.sha256,
    )
    holders = {quarantined}
    for digest, sha256 in candidates:
        words = _body(sha256).split()
        is_same = sha256 == manifest.sha256 or (words == body.split() and not is_stub)
        if is_same or (is_distinctive and without_heading in " ".join(words)):
            holders.add(digest)
    return holders


def _pinned_knowingly(skill_id: int | None) -> set[str]:
    """Return what a quarantine that has ended must not withhold: its skill's own pins, and what people vouched for."""
    rows = _rows(
        "SELECT digest FROM pins WHERE skill_id = :skill_id "
        "UNION SELECT \"after\" FROM audit WHERE action IN ('release', 'acknowledge')",
        skill_id=skill_id or 0,
    )
    return {digest for (digest,) in rows}


def _body(sha256: str) -> str:
    """Return the text of a SKILL.md below its frontmatter, or all of it if there is nothing below."""
    ((content,),) = _rows("SELECT content FROM blobs WHERE sha256 = :sha256", sha256=sha256)
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace").replace("\r\n", "\n")
    return _FRONTMATTER.sub("", text).strip() or text


def _rows(query: str, **parameters: object) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query), parameters))
