"""The review queue: updates and new arrivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import Severity, worst
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.owners import assigned_to, belongs_to, owned_by
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.reach import Reach, reach_of
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.deferrals.rows import Deferred, deferrals_of, deferred_condition
from skillpin.services.review.findings import Annotations, findings_by_change
from skillpin.services.review.groups.caveats import Caveats
from skillpin.services.review.quarantine_notes import QuarantineNote
from skillpin.services.review.queue_rows import BASE, ORDER, RANKS, SINCE, WAITING_DIGEST, waiting
from skillpin.services.review.reading.earlier import Rejected
from skillpin.services.review.renaming.offers import IS_SUCCESSOR, predecessors
from skillpin.services.review.sign_offs.assignments import ASSIGNEE
from skillpin_models import Skill, Source, Summary, Update

_ROWS = waiting(
    select(Update.id, Skill.name, WAITING_DIGEST, func.nullif(BASE, ""))
    .add_columns(func.coalesce(Update.commit, Skill.pin_commit), Source.name, Skill.path, Skill.owner)
    .add_columns(Skill.state, SINCE, Summary.kinds, Summary.files, Summary.additions, Summary.deletions)
    .add_columns(Summary.rank, Summary.headlines, ASSIGNEE)
).outerjoin(Source, Source.id == Skill.source_id)


@dataclass(frozen=True)
class Size:
    """How large a change is, and which kinds of file it touches."""

    kinds: list[str]
    files: int
    additions: int
    deletions: int


@dataclass(frozen=True)
class Waiting:
    """An update or a new skill that waits for review."""

    id: int | None
    """The pending update's; an unapproved skill may have none."""
    skill: str
    digest: str
    base: str | None
    commit: str | None
    source: str | None
    path: str | None
    owner: str | None
    state: str
    staged_at: datetime
    size: Size | None
    """Null until it is worked out."""
    severity: Severity | None
    """Of its worst finding."""
    blocks: list[Fault] = field(default_factory=list)
    """The checks, cooldown and missing sign-offs that keep the actor from adopting it."""
    quarantine: QuarantineNote | None = None
    """Why the skill is not served now, and what this revision leaves unchanged."""
    rejected: Rejected | None = None
    """The earlier revision that was rejected, if no update has been adopted since."""
    summary: list[str] = field(default_factory=list)
    """Up to three lines on what it can newly do."""
    assignee: str | None = None
    """The user who was asked to review it."""
    reach: Reach = field(default_factory=Reach)
    deferred: Deferred | None = None
    """Set if it is muted or snoozed."""
    renamed_from: str | None = None
    """The gone skill that this new one looks like. Adopting it as a new skill would leave that one behind."""
    release_warnings: list[str] = field(default_factory=list)
    """Each tag that has moved, and each fall of the highest version, since the pin's release."""
    revocation_note: str | None = None
    """Set if the pin is revoked. Adopting serves again all of it that this revision leaves unchanged."""


@dataclass(frozen=True)
class Queue:
    """What waits for review, divided into updates and new skills."""

    updates: list[Waiting]
    new: list[Waiting]

    @classmethod
    def of(cls, items: Sequence[Waiting]) -> "Queue":
        """Divide waiting items into updates and new skills."""
        return cls([item for item in items if item.base], [item for item in items if not item.base])

    def in_order(self) -> list[Waiting]:
        """List all items, ordered by their use and then by their worst finding."""
        return sorted(self.updates + self.new, key=lambda item: (item.reach.place, RANKS.index(item.severity)))


@dataclass(frozen=True)
class QueueFilter:
    """Filters for the review queue. A field that is not set matches every item."""

    skills: Sequence[str] = ()
    source: str | None = None
    owner: str | None = None
    mine: bool = False
    """Only the skills that the actor or one of their teams owns."""
    kind: Literal["update", "new"] | None = None
    deferred: bool | None = False
    """Whether it is muted or snoozed. By default those are left out, unless `skills` names them."""
    successors: bool = True
    """Whether to list the new skills that look like renames."""
    assignee: str | None = None

    def only_updates(self) -> "QueueFilter":
        """Return this filter without the new skills."""
        return replace(self, kind="update")


EVERYTHING = QueueFilter()


def list_waiting(
    workspace: Workspace, actor: Actor, queue_filter: QueueFilter = EVERYTHING, window: Window = ALL_ROWS
) -> Page[Waiting]:
    """List the updates and new skills that wait for review, by their use, worst finding and age."""
    require_person(actor)
    catch_up_for(workspace, actor, queue_filter)
    with workspace.db.read() as session:
        limits = workspace.settings.limits
        conditions = conditions_of(session, actor, queue_filter)
        return read_waiting(session, limits, actor, conditions, window, Caveats(session, limits))


def read_waiting(
    session: Session,
    limits: Limits,
    actor: Actor,
    conditions: Sequence[ColumnElement[bool]],
    window: Window,
    caveats: Caveats,
) -> Page[Waiting]:
    """Read a page of what waits for review and meets the conditions."""
    page = read_page(session, _ROWS.where(*conditions), ORDER, window, _waiting_from_row)
    digests = {item.skill: item.digest for item in page}
    caveats.read(
        summarised=[(item.skill, item.base or "", item.digest) for item in page if item.size],
        unsummarised=[(item.skill, item.base or "", item.digest) for item in page if not item.size],
    )
    reaches = reach_of(session, digests)
    deferrals = deferrals_of(session, caveats.once_deferred & digests.keys())
    renamed_from = predecessors(session) if any(not item.base for item in page) else {}
    items = (
        replace(
            item,
            blocks=caveats.blocks_for(actor, item.skill),
            quarantine=caveats.quarantines.get(item.skill),
            rejected=caveats.rejections.get(item.skill),
            reach=reaches[item.skill],
            deferred=deferrals.get(item.skill),
            release_warnings=caveats.release_warnings.get(item.skill, []),
            revocation_note=caveats.revocation_notes.get(item.skill),
            renamed_from=renamed_from.get(item.skill),
        )
        for item in _with_annotated_severities(session, limits, page)
    )
    return Page(items, page.next_cursor)


def read_queue(workspace: Workspace, actor: Actor, queue_filter: QueueFilter = EVERYTHING) -> Queue:
    """Return all that waits for review and matches the filter."""
    return Queue.of(list_waiting(workspace, actor, queue_filter))


def conditions_of(session: Session, actor: Actor, queue_filter: QueueFilter) -> list[ColumnElement[bool]]:
    """Turn a filter into SQL conditions on skills."""
    is_deferred = None if queue_filter.skills or queue_filter.deferred is None else deferred_condition(session)
    conditions = list(_plain_conditions(actor, replace(queue_filter, skills=(), source=None), is_deferred))
    if queue_filter.skills:
        conditions.append(Skill.id.in_([find(session, Skill, name).id for name in queue_filter.skills]))
    if queue_filter.source:
        conditions.append(Skill.source_id == find(session, Source, queue_filter.source).id)
    return conditions


@lru_cache(maxsize=256)
def _plain_conditions(
    actor: Actor, queue_filter: QueueFilter, is_deferred: ColumnElement[bool] | None
) -> Sequence[ColumnElement[bool]]:
    """Build the conditions that need no look-up. They are cached, so that the queries which hold them can be."""
    conditions = [belongs_to(Skill, actor)] if queue_filter.mine else []
    if queue_filter.owner:
        conditions.append(owned_by(Skill, queue_filter.owner))
    if queue_filter.assignee:
        conditions.append(assigned_to(queue_filter.assignee))
    if queue_filter.kind:
        conditions.append(Skill.approved == (queue_filter.kind == "update"))
    if is_deferred is not None:
        conditions.append(is_deferred if queue_filter.deferred else ~is_deferred)
    if not queue_filter.successors:
        conditions.append(~IS_SUCCESSOR)
    return conditions


def catch_up_for(workspace: Workspace, actor: Actor, queue_filter: QueueFilter) -> None:
    """Summarise what matches a filter, so that a list waits for no change that it does not show."""
    with workspace.db.read() as session:
        conditions = conditions_of(session, actor, queue_filter)
    catch_up(workspace, *conditions)


def _with_annotated_severities(session: Session, limits: Limits, page: Sequence[Waiting]) -> list[Waiting]:
    """Correct the severity of the items whose skills have marks, or findings from checks."""
    changes = {item.skill: (item.skill, item.base or "", item.digest) for item in page if item.size}
    annotations = Annotations(session, changes.values())
    annotated = [change for change in changes.values() if annotations.bear_on(change)]
    severities = {change[0]: worst(found) for change, found in findings_by_change(session, limits, annotated).items()}
    return [replace(item, severity=severities[item.skill]) if item.skill in severities else item for item in page]


def _waiting_from_row(*row: Any) -> Waiting:
    *facts, kinds, files, additions, deletions, rank, headlines, assignee = row
    is_summarised = kinds is not None
    size = Size(kinds, files, additions, deletions) if is_summarised else None
    severity = RANKS[rank] if is_summarised else None
    facts += (size, severity)
    named: dict[str, Any] = {"summary": headlines or [], "assignee": assignee}
    return Waiting(*facts, **named)
