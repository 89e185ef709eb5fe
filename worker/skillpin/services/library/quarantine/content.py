"""Recognising content that was quarantined, when a change brings it back."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review import quarantined_content
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.quarantined_content import Fingerprint, Quarantined, Read, is_manifest, is_script
from skillpin.domain.skill.revision import File
from skillpin.services.library.contents import Pair, files_by_digest, files_of, in_batches_of_content, read_contents
from skillpin_models import Quarantine


def quarantined_in(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    """Return the findings for quarantined content that the change from `base` to `digest` brings back."""
    pair = (base or "", digest)
    return recurrences(session, limits, [pair]).get(pair, [])


def recurrences(session: Session, limits: Limits, pairs: Collection[Pair]) -> dict[Pair, list[Finding]]:
    """Return the findings of each change that brings quarantined content back. Other changes are left out."""
    known = quarantined_fingerprints(session, limits) if pairs else []
    if not known:
        return {}
    files = files_by_digest(session, {digest for pair in pairs for digest in pair})
    found = {}
    for batch in in_batches_of_content({(base, digest): files[base] + files[digest] for base, digest in pairs}):
        read = read_texts(session, [file for both in batch.values() for file in both])
        for base, digest in batch:
            findings = quarantined_content.recurrences(files[base], files[digest], read, limits, known)
            if findings:
                found[base, digest] = findings
    return found


def quarantined_fingerprints(session: Session, limits: Limits) -> list[Fingerprint]:
    """Return the fingerprint of every revision that was ever quarantined, oldest first."""
    fingerprints = []
    for quarantine in session.scalars(select(Quarantine).order_by(Quarantine.id)).all():
        files = files_of(session, quarantine.digest)
        read = read_texts(session, files)
        content = Quarantined.read(files, read, limits)
        passages = [] if quarantine.cleared else content.passages(read)
        story = f"as part of {quarantine.skill}, on {quarantine.at:%Y-%m-%d}: {quarantine.reason}"
        fingerprints.append(Fingerprint(content, passages, story))
    return fingerprints


def content_of(session: Session, limits: Limits, digest: str) -> Quarantined:
    """Return the content of a revision that is, or is about to be, quarantined."""
    files = files_of(session, digest)
    return Quarantined.read(files, read_texts(session, files), limits)


def read_texts(session: Session, files: Collection[File]) -> Read:
    """Load each SKILL.md and script among `files`, and return a function that gives the content of any of them."""
    contents = read_contents(session, [file for file in files if is_manifest(file) or is_script(file)])
    return lambda file: contents[file.sha256]
