"""Recognising content that was quarantined, when a change brings it back."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review import quarantined_content
from skillpin.domain.review.findings import Finding
from skillpin.services.library.contents import Pair, files_by_digest, read_manifests
from skillpin_models import Quarantine


def quarantined_in(session: Session, limits: Limits, base: str | None, digest: str) -> list[Finding]:
    """Return the findings for quarantined content that the change from `base` to `digest` brings back."""
    pair = (base or "", digest)
    return recurrences(session, limits, [pair]).get(pair, [])


def recurrences(session: Session, limits: Limits, pairs: Collection[Pair]) -> dict[Pair, list[Finding]]:
    """Return the findings of each change that brings quarantined content back. Other changes are left out."""
    known = quarantined_fingerprints(session, limits) if pairs else {}
    if not known:
        return {}
    files = files_by_digest(session, {digest for pair in pairs for digest in pair})
    read = read_manifests(session, files.values())
    found = {
        pair: quarantined_content.recurrences(files[pair[0]], files[pair[1]], read, limits, known) for pair in pairs
    }
    return {pair: findings for pair, findings in found.items() if findings}


def quarantined_fingerprints(session: Session, limits: Limits) -> dict[str, str]:
    """Return the fingerprints of all quarantined content, each with where, when and why it was quarantined."""
    quarantines = session.scalars(select(Quarantine).order_by(Quarantine.id)).all()
    files = files_by_digest(session, {quarantine.digest for quarantine in quarantines})
    read = read_manifests(session, files.values())
    return {
        mark: f"as part of {quarantine.skill}, on {quarantine.at:%Y-%m-%d}: {quarantine.reason}"
        for quarantine in quarantines
        for mark in quarantined_content.marks(files[quarantine.digest], read, limits)
    }
