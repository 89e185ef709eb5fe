"""What is kept of a disconnected source: its settings, to offer them again, and the skills that were deleted."""

from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.sources.former_settings import DEFAULTS, describe_settings
from skillpin.services.core.database import insert_missing
from skillpin_models import DeletedSkill, Deletion, FormerSource, Source, Webhook


def losses(session: Session, source: Source) -> list[str]:
    """Return a phrase for each thing that disconnecting this source loses."""
    lost = describe_settings(_chosen_settings(source))
    if session.get(Webhook, source.id):
        lost.append("the webhook")
    if source.credential and not source.credential.named:
        sharers = select(Source.id).where(Source.credential_id == source.credential_id, Source.id != source.id)
        if session.scalar(sharers.limit(1)) is None:
            lost.append("the deploy key" if source.credential.public_key else "the token")
    return lost


def remember(session: Session, source: Source) -> None:
    """Keep what a later connect needs to know of a source that is being disconnected."""
    place = {"repository": source.repository, "ref": source.ref, "subpath": source.subpath}
    had_webhook = session.get(Webhook, source.id) is not None
    session.execute(delete(FormerSource).filter_by(**place))
    session.add(FormerSource(**place, settings=_chosen_settings(source), had_webhook=had_webhook))
    # They were noted when they were deleted, but the repository may have been renamed since.
    deletions = session.execute(select(Deletion.upstream_name, Deletion.path).filter_by(source_id=source.id))
    rows = [{"repository": source.repository, "upstream_name": name, "path": path} for name, path in deletions]
    insert_missing(session, DeletedSkill, rows)


def former_source(session: Session, source: Source) -> FormerSource | None:
    """Return the disconnected source of the same repository: that with the same subpath and ref, or else the latest."""
    best_first = (
        (FormerSource.subpath == source.subpath).desc(),
        (FormerSource.ref == (source.ref or "")).desc(),
        FormerSource.id.desc(),
    )
    return session.scalar(select(FormerSource).filter_by(repository=source.repository).order_by(*best_first).limit(1))


def not_restored(session: Session, source: Source) -> tuple[str, ...]:
    """Return a phrase for each thing that the repository had before it was disconnected, and that `source` lacks."""
    former = former_source(session, source)
    if not former:
        return ()
    chosen = _chosen_settings(source)
    lacking = describe_settings({name: value for name, value in former.settings.items() if name not in chosen})
    if former.had_webhook:
        lacking.append("a webhook, which must be set up anew")
    return tuple(lacking)


def _chosen_settings(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name, default in DEFAULTS.items() if getattr(source, name) != default}
