"""Making and storing the merges of patches with upstream's changes. Git never runs inside a transaction."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy.orm import Session

from skillpin.domain.authoring.merging import Merged, MergedText, Sides, merge_files, sides_by_path, texts_of
from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.manifest import Manifest, read_manifest
from skillpin.services.core.database import advisory_lock
from skillpin.services.core.preparation import Unprepared, prepared
from skillpin.services.library.contents import CONTENTS_LOCK, files_of, read_contents, store_files
from skillpin.upstream.git.merging import merge_text
from skillpin_models import Merge

# Each side has passed the configured limits, which are not known here and may be higher than the defaults.
_GENEROUS = Limits(max_frontmatter_bytes=16 * Limits.max_frontmatter_bytes)


class Wanted(NamedTuple):
    """The three stored revisions of a merge."""

    skill_id: int
    patched: str
    base: str
    upstream: str


def merges_for(session: Session, wanted: Sequence[Wanted]) -> list[Merge]:
    """Return each merge, and store those that are new.

    If that takes Git, raise `Unprepared`. The transaction is then rolled back, and begins again once Git has run.
    """
    advisory_lock(session, CONTENTS_LOCK, shared=True)
    merges = {each: _stored(session, each) for each in wanted}
    missing = {each: sides_of(session, each) for each, merge in merges.items() if not merge}
    line_merges = prepared(session)
    unmerged = {sides for paths in missing.values() for sides in paths.values() if sides.needs_line_merge}
    unmerged -= line_merges.keys()
    if unmerged:
        contents = read_contents(session, [file for sides in unmerged for file in sides if file])
        raise Unprepared(partial(_merge_lines, list(unmerged), contents))
    return [merges[each] or _store(session, each, missing[each], line_merges) for each in wanted]


def sides_of(session: Session, wanted: Wanted) -> dict[str, Sides]:
    """Line up the files of a merge's three revisions."""
    return sides_by_path(*(files_of(session, digest) for digest in (wanted.patched, wanted.base, wanted.upstream)))


def _stored(session: Session, wanted: Wanted) -> Merge | None:
    merge = session.get(Merge, (wanted.skill_id, wanted.patched, wanted.upstream))
    return merge if merge and merge.base == wanted.base else None


def _merge_lines(unmerged: Sequence[Sides], contents: Mapping[str, bytes]) -> dict[Sides, MergedText]:
    results = {}
    for sides in unmerged:
        texts = texts_of(sides, contents)
        assert sides.upstream
        results[sides] = merge_text(texts) if texts else MergedText(contents[sides.upstream.sha256], has_conflict=True)
    return results


def _store(session: Session, wanted: Wanted, paths: Mapping[str, Sides], lines: Mapping[Sides, MergedText]) -> Merge:
    merged = merge_files(paths, lines)
    manifest = _manifest_of(session, merged)
    if not manifest:
        _take_upstream_manifest(merged, paths)
        manifest = _manifest_of(session, merged)
    assert manifest
    digest = store_files(session, merged.files, merged.new_contents, manifest)
    return session.merge(Merge(**wanted._asdict(), digest=digest, conflicts=sorted(set(merged.conflicts)) or None))


def _manifest_of(session: Session, merged: Merged) -> Manifest | None:
    """Read the merge's SKILL.md. Return None if it is missing or invalid, as two valid edits can make it."""
    path = manifest_among(file.path for file in merged.files)
    for file in merged.files:
        if file.path == path:
            data = merged.new_contents.get(file.sha256) or read_contents(session, [file]).get(file.sha256, b"")
            manifest = read_manifest(data, "skill", "", _GENEROUS)
            return None if any(problem.severity == "error" for problem in manifest.problems) else manifest
    return None


def _take_upstream_manifest(merged: Merged, paths: Mapping[str, Sides]) -> None:
    """Count an invalid SKILL.md as a conflict, which leaves upstream's in its place."""
    upstream = {path: sides.upstream for path, sides in paths.items() if sides.upstream}
    manifest = upstream[manifest_among(upstream) or ""]
    merged.files = [manifest, *(file for file in merged.files if not manifest_among([file.path]))]
    merged.conflicts.append(manifest.path)
