"""Which skills a first import must not approve: those that fail a gate, and those that a person once turned down."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.sources.first_import import FirstImport
from skillpin.domain.sync.origin import judges_origins, origin_blocks
from skillpin.services.library.origins import own_licences
from skillpin.services.library.past import refused_digests, retired_names
from skillpin.services.library.pins import Newcomer
from skillpin.services.library.quarantine.content import recurrences
from skillpin.services.library.review_rules import rule_of_source
from skillpin.services.library.rollout.revoked import revocations_of
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.successors import sketches
from skillpin.services.sync.fetching import Scanned
from skillpin_models import DeletedSkill, KeptRevision, Source


def first_import_of(session: Session, source: Source) -> FirstImport:
    """Return what the source and the policy together ask of a first import."""
    return FirstImport(source.first_import).at_least(policy_in_force(session).review.first_import)


def holds_back_all(session: Session, source: Source, mode: FirstImport) -> bool:
    """Tell whether nothing may be approved. No new revision has a verdict, an age or a sign-off yet."""
    if mode != FirstImport.DANGERS:
        return mode == FirstImport.REVIEW
    rule = rule_of_source(session, source)
    return bool(source.required_checks or source.cooldown_seconds or rule.reviewers > 1 or not rule.self_review)


def failing_gates(
    session: Session, source: Source, scanned: Scanned, newcomers: Sequence[Newcomer], mode: FirstImport
) -> set[str]:
    """Return the digests of the stored newcomers that a gate holds back. Revocations and the policy always do."""
    digests = {newcomer.digest for newcomer in newcomers}
    if holds_back_all(session, source, mode):
        return digests
    revoked = set(revocations_of(session, digests))
    policy = policy_in_force(session)
    if not judges_origins(policy):
        return revoked
    own = own_licences(session, scanned.rules.limits, digests)
    return revoked | {
        new.digest for new in newcomers if origin_blocks(policy, scanned.origin.of_folder(new.path, own[new.digest]))
    }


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
