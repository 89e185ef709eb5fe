"""Which skills a connect must not approve, because a person once turned them down."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.services.library.past import refused_digests, retired_names
from skillpin.services.library.pins import Newcomer
from skillpin.services.library.quarantined_content import recurrences
from skillpin.services.review.successors import sketches
from skillpin_models import DeletedSkill, KeptRevision


def turned_down(session: Session, limits: Limits, repository: str, newcomers: Sequence[Newcomer]) -> set[str]:
    """Return the digests of the newcomers that were rejected, quarantined or deleted before."""
    digests = {newcomer.digest for newcomer in newcomers}
    quarantined = {digest for _, digest in recurrences(session, limits, [("", digest) for digest in digests])}
    deleted = _deleted_from_repository(session, repository, newcomers) | _deleted_from_anywhere(session, newcomers)
    return refused_digests(session, digests) | quarantined | deleted


def _deleted_from_repository(session: Session, repository: str, newcomers: Sequence[Newcomer]) -> set[str]:
    """Find those that have the name, the folder or the look of a skill that was deleted from this repository."""
    deleted = session.scalars(select(DeletedSkill).filter_by(repository=repository)).all()
    if not deleted:
        return set()
    # Imported here, since few connects need the library behind it.
    from skillpin.domain.review.renames import successors

    names = {skill.upstream_name for skill in deleted}
    paths = {skill.path for skill in deleted}
    same = {new.digest for new in newcomers if new.upstream_name in names or new.path in paths}
    old = sketches(session, {skill.digest: skill.digest for skill in deleted if skill.digest})
    renamed = successors(old, sketches(session, {new.digest: new.digest for new in newcomers}))
    return same | set(renamed.values())


def _deleted_from_anywhere(session: Session, newcomers: Sequence[Newcomer]) -> set[str]:
    """Find those that have the name and the very content of a deleted skill, as in a fork."""
    names = retired_names(session)
    kept = set(session.scalars(select(KeptRevision.digest)))
    return {new.digest for new in newcomers if new.name in names and new.digest in kept}
