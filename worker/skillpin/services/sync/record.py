"""Record: write a sync's plan to the library, in one transaction. No pin moves here."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.plan import NAME_TAKEN, Step
from skillpin.domain.sync.report import Entry, Outcome, Report
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_rows, now
from skillpin.services.library import pins
from skillpin.services.library.contents import store_revisions
from skillpin.services.notices.events import announce_sync
from skillpin.services.review.inheritance import pass_on_review
from skillpin.services.review.releases.following import follow_release
from skillpin.services.review.successors import offer_successors
from skillpin.services.sync import last_scan
from skillpin.services.sync.code_owners import record_code_owners
from skillpin.services.sync.fetching import Scanned
from skillpin.services.sync.first_import import failing_gates, first_import_of, turned_down
from skillpin.services.sync.health import mark_success
from skillpin.services.sync.library_state import name_holders
from skillpin.services.sync.local_patches import carry_patches
from skillpin.services.sync.origins import record_origins
from skillpin_models import AuditEntry, Skill, Source


def record(
    session: Session,
    actor: Actor,
    source: Source,
    scanned: Scanned,
    steps: list[Step],
    approve: bool,
    held: Collection[str],
) -> Report:
    """Carry out `steps` for a locked source. `approve` is for a first import, which the admin could preview.

    Even then, the digests in `held` wait for review.
    """
    steps = carry_patches(session, actor, scanned, steps)
    folders = [step.folder for step in steps if step.folder and _brings_new_revision(step)]
    store_revisions(session, folders, scanned.snapshot)
    unapproved = _add_new_skills(session, actor, source, scanned, steps, approve, held)
    moved = _follow_upstream(session, actor, source, steps)
    record_origins(session, scanned.rules.limits, source.id, scanned.origin)
    standings = {step.skill.id: step.standing for step in steps if step.skill and step.standing}
    pins.apply_standings(session, standings, scanned.commit)
    if any(step.entry.outcome == Outcome.GONE for step in steps):
        offer_successors(session, source.id)
    warnings = follow_release(session, source, scanned.release, scanned.commit)
    if source.codeowners and scanned.code_owners:
        warnings += record_code_owners(session, actor, source, scanned.code_owners, unapproved)
    pass_on_review(session, actor, source, unapproved, moved)
    report = report_of(source, scanned, steps)
    _remember_scan(session, source, scanned, report)
    mark_success(source)
    announce_sync(session, source, _staged_or_gone(steps) | unapproved)
    return replace(report, held=sorted(unapproved) if approve else (), warnings=warnings)


def report_of(source: Source, scanned: Scanned, steps: list[Step]) -> Report:
    """Return the plan as people are shown it."""
    entries = tuple(_with_tag_warnings(step, scanned) for step in steps)
    return Report(
        source.name, scanned.commit, "ok", None, entries, release=scanned.release.tag if scanned.release else None
    )


def _with_tag_warnings(step: Step, scanned: Scanned) -> Entry:
    warnings = scanned.tag_warnings.get(step.folder.digest or "") if step.folder else None
    return replace(step.entry, problems=(*step.entry.problems, *warnings)) if warnings else step.entry


def _brings_new_revision(step: Step) -> bool:
    return step.entry.outcome == Outcome.NEW or bool(step.standing and step.standing.stage)


def _add_new_skills(
    session: Session,
    actor: Actor,
    source: Source,
    scanned: Scanned,
    steps: list[Step],
    approve: bool,
    held: Collection[str],
) -> dict[str, str]:
    """Add the skills that are new to the library. Returns the digest of each that waits for review, by name."""
    arrivals = [(step.entry, step.folder) for step in steps if step.entry.outcome == Outcome.NEW]
    newcomers = [
        pins.Newcomer(entry.name, folder.name, entry.path, entry.digest)
        for entry, folder in arrivals
        if entry.name and entry.digest and folder and folder.name
    ]
    if approve:
        needs_review = turned_down(session, scanned.rules.limits, source.repository, newcomers) | set(held)
        needs_review |= failing_gates(session, source, scanned, newcomers, first_import_of(session, source))
    else:
        needs_review = {newcomer.digest for newcomer in newcomers}
    approved = [newcomer for newcomer in newcomers if newcomer.digest not in needs_review]
    unapproved = [newcomer for newcomer in newcomers if newcomer.digest in needs_review]
    pins.add_skills(session, actor, source, scanned.commit, approved, approved=True)
    pins.add_skills(session, actor, source, scanned.commit, unapproved, approved=False)
    return {newcomer.name: newcomer.digest for newcomer in unapproved}


def _follow_upstream(session: Session, actor: Actor, source: Source, steps: list[Step]) -> set[str]:
    """Bring each known skill's state, path and upstream digest in line with the scan. Return those that were not."""
    moved = set()
    rows: list[dict[str, Any]] = []
    entries = []
    for step in steps:
        skill = step.skill
        if not skill or not step.standing:
            continue
        state = step.standing.state
        is_in_line = (state, step.entry.path, step.entry.digest) == (skill.state, skill.path, skill.upstream)
        if is_in_line and not skill.misread:
            continue
        moved.add(skill.name)
        detaches = state == SkillState.DETACHED
        rows.append(
            {
                "id": skill.id,
                "state": state.value,
                "upstream_name": skill.upstream_name,
                "path": step.entry.path,
                "upstream": step.entry.digest,
                "source_id": None if detaches else source.id,
                "gone_at": now() if state == SkillState.GONE else None,
            }
        )
        if detaches or skill.state == SkillState.DETACHED:
            action = "detach" if detaches else "attach"
            entries.append(audit.entry(actor, action, skill_id=skill.id, skill=skill.name, source=source.name))
    if rows:
        session.execute(update(Skill), rows)
    insert_rows(session, AuditEntry, entries)
    return moved


def _remember_scan(session: Session, source: Source, scanned: Scanned, report: Report) -> None:
    """Store the scan's result and its inputs. While the inputs stay the same, a sync stops after resolving."""
    last_scan.save(session, source, report, scanned.scan)
    taken_names = {entry.name for entry in report.skipped if entry.name and entry.problems[0].code == NAME_TAKEN}
    # A holder that left since the plan was made is stored as [], which never matches, so the next sync scans again.
    source.blocked_names = {name: holder or [] for name, holder in name_holders(session, taken_names).items()}
    source.commit = scanned.commit
    source.fingerprint = scanned.rules.fingerprint


def _staged_or_gone(steps: list[Step]) -> dict[str, str | None]:
    """Return, by skill, the digest that this sync has staged, or None if it is the first to find the skill gone."""
    news: dict[str, str | None] = {}
    for step in steps:
        if not step.skill or not step.standing:
            continue
        newly_gone = step.standing.state == SkillState.GONE and step.skill.state != SkillState.GONE
        if step.standing.stage or newly_gone:
            news[step.skill.name] = step.standing.stage
    return news
