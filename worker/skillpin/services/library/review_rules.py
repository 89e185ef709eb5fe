"""Which skills need sign-offs, and the acts that must not get round them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.sign_offs import ReviewRule
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.database import batches
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.policy.store import policy_in_force
from skillpin_models import FormerSource, Skill, Source

_SETTINGS: tuple[InstrumentedAttribute[Any], ...] = (Source.reviewers, Source.danger_reviewers, Source.self_review)
_ASKS_MORE = (Source.reviewers > 1) | (Source.danger_reviewers > 1) | ~Source.self_review
_IS_DETACHED = Skill.source_id.is_(None) & Skill.repository.is_not(None)
_ANY_MAY_ASK_MORE = select(exists().where(_ASKS_MORE) | exists().where(_IS_DETACHED))


def rule_of_source(session: Session, source: Source) -> ReviewRule:
    """Return what the source and the policy together ask of its skills."""
    own = ReviewRule(source.reviewers, source.danger_reviewers, source.self_review)
    return own.at_least(policy_in_force(session).review.rule)


def strict_rules(session: Session, names: Collection[str]) -> dict[str, ReviewRule]:
    """Return the rule of each named skill that needs sign-offs. A name that no skill has yet gets the policy's."""
    floor = policy_in_force(session).review.rule
    rules = dict.fromkeys(names, floor) if floor.is_strict else {}
    if not session.scalar(_ANY_MAY_ASK_MORE):  # That costs less than naming every skill of a long queue.
        return rules
    query = select(Skill.name, Skill.repository, Source.id, *_SETTINGS).outerjoin_from(Skill, Source)
    detached = {}
    for batch in batches(names):
        for name, repository, source_id, *settings in session.execute(
            query.where(Skill.name.in_(batch), _ASKS_MORE | _IS_DETACHED)
        ):
            if source_id:
                rules[name] = ReviewRule(*settings).at_least(floor)
            else:
                detached[name] = repository
    if detached:
        by_repository = _rules_by_repository(session)
        rules |= {name: by_repository[repository].at_least(floor) for name, repository in detached.items()}
    return {name: rule for name, rule in rules.items() if rule.is_strict}


def _rules_by_repository(session: Session) -> dict[str | None, ReviewRule]:
    """Return the most that any present or former source of each repository asks, so that detaching sheds nothing."""
    rules: dict[str | None, ReviewRule] = defaultdict(ReviewRule)
    for repository, *settings in session.execute(select(Source.repository, *_SETTINGS).where(_ASKS_MORE)):
        rules[repository] = rules[repository].at_least(ReviewRule(*settings))
    for repository, former in session.execute(select(FormerSource.repository, FormerSource.settings)):
        asked = {column.key: former[column.key] for column in _SETTINGS if column.key in former}
        rules[repository] = rules[repository].at_least(ReviewRule(**asked))
    return rules


def require_admin_if_strict(session: Session, actor: Actor, skills: Sequence[Skill], act: str) -> None:
    """Keep one owner from choosing a skill's reviewers, or from freeing its name for other text."""
    if actor.is_admin:
        return
    strict = strict_rules(session, [skill.name for skill in skills])
    if strict:
        raise Forbidden(f"{min(strict)} needs sign-offs, so only an admin may {act} it. Ask one.")


def refuse_unreviewed_save(session: Session, limits: Limits, base: str | None, digest: str) -> None:
    """Refuse to pin a local skill's text on its writer's word, if the policy asks for more than that."""
    rule = policy_in_force(session).review.rule
    if not rule.is_strict or base == digest:
        return
    if rule.reviewers > 1 or not rule.self_review or _has_danger(session, limits, base, digest):
        message = "The policy asks for sign-offs, so nobody pins this text alone. Submit it as a proposal."
        raise Refusal("sign_off_missing", message)


def _has_danger(session: Session, limits: Limits, base: str | None, digest: str) -> bool:
    # The parsers would slow the start of every command.
    from skillpin.domain.review.findings.policy_rules import find_under
    from skillpin.domain.review.findings.update import Update

    old = files_of(session, base)
    new = files_of(session, digest)
    contents = read_contents(session, [*old, *new])
    findings = find_under(
        policy_in_force(session).findings, Update(old, new, lambda file: contents[file.sha256], limits)
    )
    return any(finding.severity == "danger" for finding in findings)
