"""Applying a settings file. Every change is made by the use case that a person would call for it."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.units import counted
from skillpin.domain.sync.report import Fault, Report
from skillpin.errors import Refusal
from skillpin.services.admin.config.agents import plan_agents
from skillpin.services.admin.config.governance import plan_channels, plan_policy, plan_teams
from skillpin.services.admin.config.plan import Change, Plan, Step
from skillpin.services.admin.config.present import read_present
from skillpin.services.admin.config.shapes import read_settings
from skillpin.services.admin.config.sources import plan_sources
from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.jobs.rows import JobView
from skillpin.services.sources.compliance import CheckedPolicy
from skillpin.services.sources.edit import Edited

_NOT_THERE_YET = ("source_not_found", "skill_not_found")


@dataclass(frozen=True)
class ApplyOptions:
    """How a settings file is applied."""

    dry_run: bool = False
    prune: bool = False
    """Remove what the file's parts lack, and reset the settings that it leaves out."""
    plan: str | None = None
    """The digest of a plan that the person has read. If the plan is another by now, nothing is applied."""
    queue: bool = False
    """Leave it to a worker to ask repositories."""
    variables: Mapping[str, str] | None = None
    """The environment in which the file's secrets are looked up. Only the command line gives one."""


@dataclass(frozen=True)
class Applied:
    """What a settings file changes, or would."""

    changes: list[Change]
    """Empty if nothing differs."""
    kept: list[str]
    """What the file lacks, and only pruning would remove or reset."""
    plan: str
    """A digest of the planned changes."""

    @property
    def failures(self) -> int:
        """How many changes could not be made."""
        return sum(change.status == "failed" for change in self.changes)


def apply_settings(
    workspace: Workspace, actor: Actor, text: str, options: ApplyOptions, progress: Progress = silent
) -> Applied:
    """Bring the library in line with a settings file. No pin moves, and nothing is adopted or promoted.

    A mistake in the file is refused before anything changes. After that, a change that fails holds no other up.
    """
    require_admin(actor, "apply a settings file")
    file = read_settings(text)
    present = read_present(workspace, actor)
    with workspace.db.read() as session:
        plan = Plan(workspace, actor, session, file, present, options.prune)
        policy = plan_policy(plan)
        plan_teams(plan)
        plan_sources(plan, policy, options.variables, options.queue)
        plan_channels(plan)
        plan_agents(plan)
    steps = [*plan.steps, *reversed(plan.removals)]
    changes = [step.change for step in steps]
    digest = hashlib.sha256(json.dumps(plain(changes)).encode()).hexdigest()[:32]
    if options.plan not in (None, digest):
        cause = "The file or the library has changed since you read the plan, so nothing was applied."
        raise Refusal("stale_plan", f"{cause} Read the plan again.")
    if not options.dry_run:
        changes = _run_all(steps, progress)
    return Applied(changes, plan.kept, digest)


def _run_all(steps: Sequence[Step], progress: Progress) -> list[Change]:
    changes: list[Change] = []
    has_queued = False
    for step in steps:
        progress(f"{step.change.kind} {step.change.name}")
        for change in _run(step):
            has_queued |= change.status == "queued"
            must_wait = has_queued and change.error and change.error.code in _NOT_THERE_YET
            changes.append(replace(change, status="waiting", error=None) if must_wait else change)
    return changes


def _run(step: Step) -> Iterator[Change]:
    try:
        yield _outcome(step.change, step.run())
    except Refusal as refusal:
        if step.change.kind == "policy":  # It comes first, and no source may be connected under another.
            raise
        for part in step.parts:
            yield from _run(part)
        if not step.parts:
            yield replace(step.change, status="failed", error=Fault.of(refusal))


def _outcome(change: Change, result: object) -> Change:
    """Complete a change with what its use case returned."""
    done = replace(change, status="done")
    match result:
        case JobView():
            return replace(change, status="queued", job=result.id)
        case Report(error=Fault()):
            return replace(change, status="failed", error=result.error)
        case Report():
            return replace(done, notes=_notes(result))
        case Edited(report=Report()):
            return _outcome(change, result.report)
        case CheckedPolicy(out_of_line=[_, *_]):
            return replace(done, notes=[f"Out of line with it: {counted(len(result.out_of_line), 'item')}."])
    return done


def _notes(report: Report) -> list[str]:
    notes = [f"Found {report.summary}.", *report.warnings]
    if report.held:
        notes.append(f"Waiting for review: {counted(len(report.held), 'skill')}.")
    notes += sorted({f"Danger in {each.folder}: {each.message}" for each in report.findings})
    if report.host_key:
        notes.append(f"The host key {report.host_key} is pinned.")
    return notes
