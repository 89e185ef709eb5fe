"""The stored tags of revisions: recording those that an earlier release left out, and judging them by the policy."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select, update

from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.tags import tag_keys, unknown_among
from skillpin.domain.sync.folders import Scan
from skillpin.services.core.database import batches, insert_missing
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, manifest_of, read_contents
from skillpin_models import Revision, RevisionTag

_RECORDED_AT_ONCE = 200


def record_tags(workspace: Workspace) -> None:
    """Read and store the tags of every revision that lacks them."""
    with workspace.db.read() as session:
        digests = session.scalars(select(Revision.digest).where(~Revision.tags_recorded)).all()
    for batch in batches(digests, _RECORDED_AT_ONCE):
        with workspace.db.read() as session:
            manifests = {key: manifest_of(files) for key, files in files_by_digest(session, batch).items() if files}
            contents = read_contents(session, manifests.values())
        rows = [
            {"digest": digest, "tag": tag}
            for digest, manifest in manifests.items()
            for tag in tag_keys(stored_frontmatter(contents[manifest.sha256], workspace.settings.limits))
        ]
        with workspace.db.write() as session:
            recording = update(Revision).where(Revision.digest.in_(batch)).values(tags_recorded=True)
            still_stored = set(session.scalars(recording.returning(Revision.digest)))
            insert_missing(session, RevisionTag, [row for row in rows if row["digest"] in still_stored])


def tag_warnings(workspace: Workspace, scan: Scan, vocabulary: Sequence[str]) -> dict[str, list[Problem]]:
    """Warn, by digest, of tags that the vocabulary lacks. A folder that was not read again has its tags stored."""
    if not vocabulary:
        return {}
    tags: dict[str, list[str]] = defaultdict(list)
    tags |= {folder.digest: list(folder.content.tags) for folder in scan.folders if folder.digest and folder.content}
    reused = sorted({folder.digest for folder in scan.folders if folder.digest} - set(tags))
    with workspace.db.read() as session:
        for batch in batches(reused):
            stored = select(RevisionTag.digest, RevisionTag.tag).where(RevisionTag.digest.in_(batch))
            for digest, tag in session.execute(stored):
                tags[digest].append(tag)
    return {digest: unknown_among(sorted(each), vocabulary) for digest, each in tags.items()}
