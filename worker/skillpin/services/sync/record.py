"""Plan and record: the steps of a sync that face the library."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.plan import NAME_TAKEN, Step, plan
from skillpin.domain.sync.report import Outcome, Report
from skillpin.errors import Refusal
from skillpin.services.core import audit
from skillpin.services.core.access import Actor
from skillpin.services.core.database import insert_rows, now
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.library import pins
from skillpin.services.library.contents import store_revisions
from skillpin.services.library.quarantined_content import recurrences
from skillpin.services.notices.events import announce_sync
from skillpin.services.review.findings import preview_findings
from skillpin.services.review.queue import catch_up
from skillpin.services.review.successors import offer_successors
from skillpin.services.sync import identity, last_scan
from skillpin.services.sync.fetching import Scanned
from skillpin.services.sync.forge_details import follow_up
from skillpin.services.sync.health import mark_success
from skillpin.services.sync.library_state import holder_marks, load_library
from skillpin_models import AuditEntry, Skill, Source


def preview_report(workspace: Workspace, source: Source, scanned: Scanned) -> Report:
    """The report that `record` would give now."""
    with workspace.db.read() as session:
        library = load_library(session, source.id, source.repository, scanned.scan, lock=False)
    steps = plan(scanned.scan, library)
    return replace(_report(source, scanned, steps), findings=preview_findings(workspace, steps, scanned.snapshot))


Recorded = Callable[[Session, Report], None]
"""Runs last in the recording transaction, which it may refuse."""


def recorder(
    workspace: Workspace,
    transaction: Callable[[Scanned, Session], Report],
    progress: Progress,
    recorded: Recorded | None,
) -> Callable[[Scanned], Report]:
    """What `pull` is given to store a scan: `transaction`, which ends in `record`, and then the follow-up."""

    def work(scanned: Scanned, session: Session) -> Report:
        report = transaction(scanned, session)
        if recorded:
            recorded(session, report)
        return report

    def use(scanned: Scanned) -> Report:
        progress("recording")
        report = workspace.db.write_retrying(partial(work, scanned))
        _summarise(workspace, report)
        follow_up(workspace, scanned.forge, report.source)
        return report

    return use


def record(session: Session, actor: Actor, source: Source, scanned: Scanned, approve: bool = False) -> Report:
    """The caller holds the source's row. `approve` is for a first import, which the admin could preview."""
    source.resolved_url = scanned.resolved_url
    if scanned.identity:
        identity.keep(session, actor, source, scanned.identity)
    steps = plan(scanned.scan, load_library(session, source.id, source.repository, scanned.scan, lock=True))
    new = [step.entry for step in steps if step.entry.outcome == Outcome.NEW]
    changed = [step for step in steps if _needs_content(step)]
    store_revisions(session, [step.folder for step in changed if step.folder], scanned.snapshot)
    newcomers = [pins.Newcomer(e.name, e.name, e.path, e.digest) for e in new if e.name and e.digest]
    rejected = _turned_down(session, scanned, newcomers) if approve else set()
    unapproved = {each.name: each.digest for each in newcomers if not approve or each.digest in rejected}
    for approved in (True, False):
        these = [each for each in newcomers if approved == (each.name not in unapproved)]
        pins.add_skills(session, actor, source, scanned.commit, these, approved)
    _follow_upstream(session, actor, source, steps)
    standings = {step.skill.id: step.standing for step in steps if step.skill and step.standing}
    pins.apply_standings(session, standings, scanned.commit)
    if any(step.entry.outcome == Outcome.GONE for step in steps):
        offer_successors(session, source.id)

    report = _report(source, scanned, steps)
    last_scan.save(session, source, report, scanned.scan)
    blocked = {e.name for e in report.skipped if e.name and e.problems[0].code == NAME_TAKEN}
    # A holder that left since the plan was made gets a mark that no later look will match.
    source.blocked_names = {name: mark or [] for name, mark in holder_marks(session, blocked).items()}
    source.commit, source.fingerprint = scanned.commit, scanned.rules.fingerprint
    mark_success(source)
    announce_sync(session, source, _news(steps) | unapproved)
    return report


def _turned_down(session: Session, scanned: Scanned, newcomers: list[pins.Newcomer]) -> set[str | None]:
    """Connecting a repository must not approve what a reviewer has rejected or quarantined."""
    flagged = recurrences(session, scanned.rules.limits, [("", each.digest) for each in newcomers])
    rejected = select(AuditEntry.after).filter_by(action="reject")
    left = select(AuditEntry.before).filter_by(action="rollback")
    return {*session.scalars(rejected.union(left)), *(digest for _, digest in flagged)}


def _summarise(workspace: Workspace, report: Report) -> None:
    if any(entry.outcome in (Outcome.NEW, Outcome.CHANGED) for entry in report.entries):
        with suppress(Refusal):  # The sync is recorded, and the queue makes up for what is missing.
            catch_up(workspace)


def _report(source: Source, scanned: Scanned, steps: list[Step]) -> Report:
    return Report(source.name, scanned.commit, "ok", None, tuple(step.entry for step in steps))


def _news(steps: list[Step]) -> dict[str, str | None]:
    """What this sync has staged, and None for each skill that it is the first to miss."""
    return {
        skill.name: standing.stage
        for step in steps
        if (skill := step.skill) and (standing := step.standing)
        if standing.stage or standing.state == SkillState.GONE != skill.state
    }


def _needs_content(step: Step) -> bool:
    return step.entry.outcome == Outcome.NEW or bool(step.standing and step.standing.stage)


def _follow_upstream(session: Session, actor: Actor, source: Source, steps: list[Step]) -> None:
    """Bring each known skill's state, path and upstream digest in line. Never its pin."""
    rows: list[dict[str, Any]] = []
    entries = []
    for step in steps:
        if not (skill := step.skill) or not step.standing:
            continue
        state, path, upstream = step.standing.state, step.entry.path, step.entry.digest
        if (state, path, upstream) == (skill.state, skill.path, skill.upstream):
            continue
        leaves = state == SkillState.DETACHED
        rows.append(
            {"id": skill.id, "state": state.value, "path": path, "upstream": upstream}
            | {"source_id": None if leaves else source.id, "gone_at": now() if state == SkillState.GONE else None}
        )
        if leaves or skill.state == SkillState.DETACHED:
            action = "detach" if leaves else "attach"
            entries.append(audit.entry(actor, action, skill_id=skill.id, skill=skill.name, source=source.name))
    if rows:
        session.execute(update(Skill), rows)
    insert_rows(session, AuditEntry, entries)
