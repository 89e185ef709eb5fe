"""The versions that revisions declare. An earlier release did not record them, so they may have to be read."""

from collections.abc import Collection

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.services.core.database import batches
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_by_digest, in_batches_of_content, manifest_of, read_contents
from skillpin_models import Revision

_RECORDED_AT_ONCE = 2000


def versions_of(session: Session, digests: Collection[str]) -> dict[str, str | None]:
    """Return the version that each stored revision declares, or None if it declares none."""
    query = select(Revision.digest, Revision.version)
    versions: dict[str, str | None] = {}
    for batch in batches(digests):
        versions.update(session.execute(query.where(Revision.digest.in_(batch))).all())
    versions |= read_versions(session, [digest for digest, version in versions.items() if version is None])
    return {digest: version or None for digest, version in versions.items()}


def read_versions(session: Session, digests: Collection[str]) -> dict[str, str]:
    """Read each revision's version from its SKILL.md. It is empty if there is none."""
    if not digests:
        return {}
    # The parser would slow the start of every command.
    from skillpin.domain.skill.frontmatter import stored_frontmatter
    from skillpin.domain.skill.manifest import version_of

    versions = dict.fromkeys(digests, "")
    manifests = {digest: [manifest_of(files)] for digest, files in files_by_digest(session, digests).items() if files}
    for batch in in_batches_of_content(manifests):
        contents = read_contents(session, [manifest for (manifest,) in batch.values()])
        for digest, (manifest,) in batch.items():
            data = contents[manifest.sha256]
            if b"version" in data.replace(b"\0", b""):
                versions[digest] = version_of(stored_frontmatter(data, Limits())) or ""
    return versions


def record_versions(workspace: Workspace, everything: bool) -> None:
    """Record the versions of the revisions that lack theirs: of all, or else of one batch."""
    with workspace.db.read() as session:
        unrecorded = select(Revision.digest).where(Revision.version.is_(None))
        digests = session.scalars(unrecorded.limit(None if everything else _RECORDED_AT_ONCE)).all()
    for batch in batches(digests, _RECORDED_AT_ONCE):
        with workspace.db.read() as session:
            rows = [{"key": digest, "version": version} for digest, version in read_versions(session, batch).items()]
        with workspace.db.write() as session:
            session.connection().execute(update(Revision).where(Revision.digest == bindparam("key")), rows)
