"""How a revision stands with the checks and the cooldown that its skill is under."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.report import Fault
from skillpin.services.core.database import batches, now
from skillpin_models import Revision, Skill, Source, Verdict


@dataclass(frozen=True)
class VerdictView:
    check: str
    digest: str
    passed: bool
    scores: dict[str, float]
    summary: str | None
    url: str | None
    at: datetime

    @classmethod
    def of(cls, row: Verdict) -> "VerdictView":
        return cls(row.check_name, row.digest, row.passed, row.scores, row.summary, row.url, row.at)


@dataclass(frozen=True)
class CheckView:
    name: str
    old: VerdictView | None
    new: VerdictView | None

    @property
    def score_names(self) -> list[str]:
        return sorted({name for verdict in (self.old, self.new) if verdict for name in verdict.scores})


def required_of(session: Session, skill: Skill) -> list[str]:
    of_source = session.scalar(select(Source.required_checks).where(Source.id == skill.source_id))
    return sorted({*skill.required_checks, *(of_source or ())})


def checks_of(session: Session, skill: Skill, base: str | None, digest: str) -> list[CheckView]:
    if not (names := required_of(session, skill)):
        return []
    rows = session.scalars(
        select(Verdict).where(Verdict.skill_id == skill.id, Verdict.digest.in_([base or "", digest]))
    )
    said = {(row.check_name, row.digest): VerdictView.of(row) for row in rows}
    return [CheckView(name, said.get((name, base or "")), said.get((name, digest))) for name in names]


def blocks_of(session: Session, digests: Mapping[str, str]) -> dict[str, list[Fault]]:
    """Why each skill, by name, cannot adopt the digest given for it yet."""
    blocks: dict[str, list[Fault]] = {name: [] for name in digests}
    for batch in batches(digests):
        is_detached = Skill.state == SkillState.DETACHED.value
        terms = select(Skill.name, Skill.required_checks, Source.required_checks, Source.cooldown_seconds, is_detached)
        rows = session.execute(terms.outerjoin_from(Skill, Source).where(Skill.name.in_(batch))).all()
        if not (guarded := [(name, digests[name]) for name, *demands in rows if any(demands)]):
            continue
        first_sights = select(Revision.digest, Revision.seen_at).where(Revision.digest.in_([d for _, d in guarded]))
        seen = dict(session.execute(first_sights).all())
        verdicts = select(Skill.name, Verdict.check_name, Verdict.passed).join_from(Verdict, Skill)
        found = session.execute(verdicts.where(tuple_(Skill.name, Verdict.digest).in_(guarded)))
        passed = {(name, check): outcome for name, check, outcome in found}
        for name, own, of_source, cooldown, detached in rows:
            # Its source's checks are gone with the source, but a failure is still known.
            judged = [check for skill, check in passed if skill == name] if detached else []
            checks = sorted({*own, *(of_source or ()), *judged})
            blocks[name] += [
                _unmet(check, passed.get((name, check))) for check in checks if not passed.get((name, check))
            ]
            if cooldown and (until := seen[digests[name]] + timedelta(seconds=cooldown)) > now():
                blocks[name].append(Fault("cooling_down", f"Its cooldown runs until {until:%Y-%m-%d %H:%M:%S} UTC."))
    return blocks


def _unmet(check: str, passed: bool | None) -> Fault:
    if passed is None:
        return Fault("check_missing", f"The check {check} has no verdict on this revision yet.")
    return Fault("check_failed", f"The check {check} failed on this revision.")
