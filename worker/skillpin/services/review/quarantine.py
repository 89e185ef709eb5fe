"""Taking a skill out of every outlet, and putting it back."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import clean_reason
from skillpin.domain.review.quarantined_content import is_manifest, is_script
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_owner, require_person
from skillpin.services.core.database import DatabaseFailure, batches, now
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of
from skillpin.services.library.locks import lock_skill, lock_skills
from skillpin.services.library.past import clear_quarantines
from skillpin.services.library.quarantine import withholding
from skillpin.services.library.quarantine.content import content_of, recurrences
from skillpin.services.library.skills import SkillView, view_of
from skillpin.services.library.usage import drop_from_snapshots
from skillpin.services.notices.events import announce_quarantine
from skillpin.services.review.quarantine_notes import QuarantineNote, quarantine_notes
from skillpin.services.review.queue_rows import BASE, WAITING_DIGEST, waiting
from skillpin.services.review.reworded import rewordings_of
from skillpin.services.search.documents import EVERY_PIN
from skillpin.services.search.indexing import catch_up, index_one_segment
from skillpin_models import Quarantine, RevisionFile, Skill, Summary, WithheldRevision

_INDEXED_IN_PASSING = 50


@dataclass(frozen=True)
class Sharer:
    """A skill that is still served, and has a copy of a script or nested skill, or much the same instructions."""

    skill: str
    owner: str | None
    paths: list[str] = field(default_factory=list)
    """Where it has copies."""
    reworded: list[str] = field(default_factory=list)
    """Where it has much the same instructions."""

    @property
    def likeness(self) -> str:
        """What it has in common, as words that follow its name."""
        parts = {"shares": self.paths, "has much the same instructions in": self.reworded}
        return " and ".join(f"{verb} {', '.join(paths)}" for verb, paths in parts.items() if paths)


@dataclass(frozen=True, kw_only=True)
class QuarantinedSkill(SkillView):
    """A skill that is put in quarantine, and the other skills that this concerns."""

    withheld: list[str]
    """The skills that hold the same instructions, and so are no longer served either."""
    sharing: list[Sharer]


@dataclass(frozen=True, kw_only=True)
class ReleasedSkill(SkillView):
    """A skill that is released, with the quarantine that this ends."""

    quarantine: QuarantineNote | None


def quarantine(
    workspace: Workspace, actor: Actor, name: str, reason: str | None, also: Sequence[str] = (), dry_run: bool = False
) -> QuarantinedSkill:
    """Stop serving a skill, and every skill that holds its instructions. Pins stay, and syncs go on staging updates.

    The skills in `also` are quarantined in the same act. A dry run only says which other skills are concerned.
    """
    limits = workspace.settings.limits
    reason = clean_reason(reason) or ""
    with workspace.db.write() as session:
        skills = lock_skills(session, list(dict.fromkeys([name, *also])))
        for skill in skills:
            _require_quarantinable(actor, skill, reason)
        if dry_run:
            contents = [content_of(session, limits, _shown_digest(skill)) for skill in skills]
            holders = set().union(*(withholding.holders_of(session, limits, content) for content in contents))
        else:
            holders = set().union(*(_quarantine(session, workspace, actor, skill, reason) for skill in skills))
        outcome = _outcome(session, skills, holders)
        digests = [_shown_digest(skill) for skill in skills]
    if not dry_run:
        _forget_outdated_summaries(workspace)
    catch_up(workspace, EVERY_PIN)  # Only now, so that the quarantine does not wait for the search index.
    with workspace.db.read() as session:
        sharing = _with_rewordings(session, limits, outcome.sharing, digests)
    gone = {name, *also, *outcome.withheld}
    return replace(outcome, sharing=[sharer for sharer in sharing if sharer.skill not in gone])


def release(
    workspace: Workspace, actor: Actor, name: str, reason: str | None = None, dry_run: bool = False
) -> ReleasedSkill:
    """End a skill's quarantine, so that agents get its present pin again. A dry run only says what is unchanged.

    A skill that is withheld with another can be released once that other is no longer in quarantine.
    """
    with workspace.db.write() as session:
        skill = lock_skill(session, name)
        require_owner(actor, skill.owner, f"release {name}")
        note = quarantine_notes(session, workspace.settings.limits, {name: skill.pin}).get(name)
        if not note and not skill.quarantined_at:
            raise Refusal("not_quarantined", f"{name} is not in quarantine, so there is nothing to release.")
        was_quarantined = skill.quarantined_at is not None
        skill.quarantined_at = None
        clear_quarantines(session, skill.pin)
        withholding.stop_withholding(session, skill.pin)
        if was_quarantined:
            drop_from_snapshots(session, skill, but=skill.pin)
        else:
            withholding.require_not_withheld(session, skill)
        audit.note_skill(session, actor, "release", skill, after=skill.pin, reason=reason)
        released = ReleasedSkill(**vars(view_of(session, skill)), quarantine=note)
        if dry_run:
            session.rollback()
        return released


def current_quarantine(workspace: Workspace, actor: Actor, name: str) -> QuarantineNote | None:
    """Return the quarantine that keeps a skill's pin from being served, or None."""
    require_person(actor)
    with workspace.db.read() as session:
        return quarantine_notes(session, workspace.settings.limits, {name: find(session, Skill, name).pin}).get(name)


def sharers_of(workspace: Workspace, actor: Actor, name: str) -> list[Sharer]:
    """List the skills that a person may want to quarantine together with this one."""
    require_person(actor)
    with suppress(DatabaseFailure):  # A read neither waits for another's write nor fails on a full disk.
        index_one_segment(workspace.impatient(), EVERY_PIN, _INDEXED_IN_PASSING)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        sharers = _sharers(session, [skill])
        sharers = _with_rewordings(session, workspace.settings.limits, sharers, [_shown_digest(skill)])
        return [sharer for sharer in sharers if sharer.skill != name]


def _require_quarantinable(actor: Actor, skill: Skill, reason: str) -> None:
    require_owner(actor, skill.owner, f"quarantine {skill.name}")
    if not reason:
        raise UsageError("A quarantine needs a reason. Whoever meets this content again will read it.")
    if skill.quarantined_at:
        remedy = remedies.RELEASE.about(skill=skill.name)
        raise Refusal("already_quarantined", f"{skill.name} is in quarantine already.", remedy)


def _quarantine(session: Session, workspace: Workspace, actor: Actor, skill: Skill, reason: str) -> set[str]:
    """Quarantine one locked skill, and return the digests that are withheld with it."""
    at = now()
    skill.quarantined_at = at
    digest = _shown_digest(skill)
    row = Quarantine(skill_id=skill.id, skill=skill.name, digest=digest, actor=actor.name, reason=reason, at=at)
    session.add(row)
    session.flush()
    withholding.withhold_holders(session, workspace.settings.limits, row)
    audit.note_skill(session, actor, "quarantine", skill, before=digest, reason=reason)
    announce_quarantine(session, skill, digest, actor.name, reason)
    return set(session.scalars(select(WithheldRevision.digest).filter_by(quarantine_id=row.id)))


def _shown_digest(skill: Skill) -> str:
    """Return the revision that people are shown: the pin or, of an unapproved skill, the newest."""
    return skill.pin if skill.approved else skill.upstream or skill.pin


def _outcome(session: Session, skills: Sequence[Skill], holders: Collection[str]) -> QuarantinedSkill:
    others = select(Skill.name).where(Skill.approved, Skill.quarantined_at.is_(None))
    names = {name for batch in batches(holders) for name in session.scalars(others.where(Skill.pin.in_(batch)))}
    withheld = names - {skill.name for skill in skills}
    sharing = [sharer for sharer in _sharers(session, skills) if sharer.skill not in withheld]
    return QuarantinedSkill(**vars(view_of(session, skills[0])), withheld=sorted(withheld), sharing=sharing)


def _sharers(session: Session, skills: Sequence[Skill]) -> list[Sharer]:
    """List the other approved skills, not in quarantine, that have a script or a nested SKILL.md of these."""
    files = [file for skill in skills for file in files_of(session, _shown_digest(skill))]
    hashes = {file.sha256 for file in files if is_script(file) or (is_manifest(file) and "/" in file.path)}
    query = (
        select(Skill.name, Skill.owner, RevisionFile.path)
        .join_from(Skill, RevisionFile, RevisionFile.digest == Skill.pin)
        .where(Skill.approved, Skill.quarantined_at.is_(None), Skill.id.not_in([skill.id for skill in skills]))
        .order_by(RevisionFile.position)
    )
    sharers: dict[str, Sharer] = {}
    for batch in batches(hashes):
        for name, owner, path in session.execute(query.where(RevisionFile.sha256.in_(batch))):
            sharers.setdefault(name, Sharer(name, owner)).paths.append(path)
    return [sharers[name] for name in sorted(sharers)]


def _with_rewordings(
    session: Session, limits: Limits, sharers: Sequence[Sharer], digests: Sequence[str]
) -> list[Sharer]:
    """Add to `sharers` the skills that have a rewording of the instructions of any of these revisions."""
    by_name = {sharer.skill: sharer for sharer in sharers}
    for digest in digests:
        reworded = rewordings_of(session, limits, digest)
        for batch in batches(reworded):
            for name, owner in session.execute(select(Skill.name, Skill.owner).where(Skill.name.in_(batch))):
                sharer = by_name.get(name, Sharer(name, owner))
                by_name[name] = replace(sharer, reworded=sorted({*sharer.reworded, *reworded[name]}))
    return [by_name[name] for name in sorted(by_name)]


def _forget_outdated_summaries(workspace: Workspace) -> None:
    """Drop the summaries that a new quarantine may have outdated, so that the queue ranks them again.

    These are the waiting changes that hold quarantined content, and all changes that do not wait now.
    """
    with workspace.db.read() as session:
        flagged = {digest for _, digest in recurrences(session, workspace.settings.limits, _waiting_pairs(session))}
    with workspace.db.write() as session:
        session.execute(delete(Summary).where(Summary.digest.not_in(waiting(select(WAITING_DIGEST)).correlate(None))))
        for batch in batches(flagged):
            session.execute(delete(Summary).where(Summary.digest.in_(batch)))


def _waiting_pairs(session: Session) -> set[tuple[str, str]]:
    return {(base, digest) for base, digest in session.execute(waiting(select(BASE, WAITING_DIGEST)))}
