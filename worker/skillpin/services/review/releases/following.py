"""Recording which release a source follows, and noticing when a release is not what it was."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.sources.releases import ChosenRelease, ReleaseRange
from skillpin.services.core.addresses import releases_of
from skillpin_models import Release, Source


def follow_release(session: Session, source: Source, chosen: ChosenRelease | None, commit: str) -> list[str]:
    """Note the release that a sync of a locked source has found at `commit`. Return a warning if it is suspect.

    Call it while the source still has the commit of its last scan.
    """
    is_as_before = chosen and (source.release, source.commit) == (chosen.tag, commit)
    source.release = chosen.tag if chosen else None
    source.newer_release = chosen.newer if chosen else None
    releases = releases_of(source)
    if not chosen or not releases or is_as_before:
        return []
    warning = " ".join(_suspicions(session, source.id, releases, chosen.tag, commit))
    session.add(Release(source_id=source.id, tag=chosen.tag, commit=commit, warning=warning or None))
    return [warning] if warning else []


def _suspicions(session: Session, source_id: int, releases: ReleaseRange, tag: str, commit: str) -> list[str]:
    latest = select(Release).filter_by(source_id=source_id).order_by(Release.id.desc()).limit(1)
    found = []
    namesake = session.scalar(latest.filter_by(tag=tag))
    if namesake and namesake.commit != commit:
        found.append(f"The tag {tag} was moved from the commit {namesake.commit[:10]} to {commit[:10]}.")
    previous = session.scalar(latest)
    if previous:
        before = releases.version_of(previous.tag)
        after = releases.version_of(tag)
        if before and after and after < before:
            found.append(f"The highest version in the range went down, from {previous.tag} to {tag}.")
    return found
