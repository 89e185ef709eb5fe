"""The review queue with one entry for each group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, bindparam
from sqlalchemy.orm import Session

from skillpin.domain.review.edits.folds import count_lines
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.paging import ALL_ROWS, Page, Window
from skillpin.services.core.use import UNUSED
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.reach import Reach, joint_reach
from skillpin.services.review.groups.caveats import Caveats
from skillpin.services.review.groups.members import Pending, id_of, read_groups
from skillpin.services.review.queue import EVERYTHING, QueueFilter, Waiting, catch_up_for, conditions_of, read_waiting
from skillpin.services.review.queue_rows import RANKS
from skillpin.services.review.reading.folds import folds_adopted_by
from skillpin_models import Skill


@dataclass(slots=True)  # A frozen one takes three times as long to make, and a group may have thousands.
class Member:
    """One update of a group."""

    skill: str
    digest: str
    base: str


@dataclass(frozen=True)
class Group:
    """Pending updates that make the same edit. An update that is like no other is a group by itself."""

    id: str
    lines: int | None
    """The added and removed lines that are left for this reviewer to read after folding. Null until worked out."""
    members: list[Member]


@dataclass(frozen=True)
class Entry:
    """One thing to decide: a new skill, or a group with its first member."""

    first: Waiting
    group: Group | None
    reach: Reach
    """Who uses any of its skills."""

    @property
    def skills(self) -> list[str]:
        """The names of the skills that it covers."""
        return [member.skill for member in self.group.members] if self.group else [self.first.skill]


@dataclass(frozen=True)
class Stop:
    """An entry as a place in a walk through the queue."""

    skills: list[str]
    group: str | None
    """The group's id, if it has several members."""


def list_entries(
    workspace: Workspace, actor: Actor, queue_filter: QueueFilter = EVERYTHING, window: Window = ALL_ROWS
) -> Page[Entry]:
    """List the groups and the new skills that wait. A group has the place in the queue of its first member."""
    require_person(actor)
    entries = _read_entries(workspace, actor, queue_filter, window)
    if entries and entries[0].first.size is None:  # What has no summary comes first, so it would be here.
        catch_up_for(workspace, actor, queue_filter)
        entries = _read_entries(workspace, actor, queue_filter, window)
    return entries


def _read_entries(workspace: Workspace, actor: Actor, queue_filter: QueueFilter, window: Window) -> Page[Entry]:
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        caveats = Caveats(session, limits)
        groups = read_groups(session, limits, conditions_of(session, actor, queue_filter), caveats, window)
        page = read_waiting(session, limits, actor, [_is_first_member(groups)], Window(window.limit), caveats)
        members_of = {members[0].skill: members for members in groups[: window.limit] if members[0].base}
        views = _views(session, actor, list(members_of.values()))
        entries = [_entry(session, item, views.get(item.skill), members_of.get(item.skill, ())) for item in page]
    return Page(entries, page.next_cursor)


def list_groups(
    workspace: Workspace, actor: Actor, queue_filter: QueueFilter = EVERYTHING, window: Window = ALL_ROWS
) -> Page[Group]:
    """List the groups of pending updates, in the queue's order."""
    entries = list_entries(workspace, actor, queue_filter.only_updates(), window)
    return Page((entry.group for entry in entries if entry.group), entries.next_cursor)


def list_stops(workspace: Workspace, actor: Actor, queue_filter: QueueFilter) -> list[Stop]:
    """List the queue's entries by the names of their skills alone."""
    require_person(actor)
    limits = workspace.settings.limits
    with workspace.db.read() as session:
        groups = read_groups(session, limits, conditions_of(session, actor, queue_filter), Caveats(session, limits))
    return [
        Stop([member.skill for member in members], id_of(members) if len(members) > 1 else None) for members in groups
    ]


def may_fold_adopted(members: Sequence[Pending]) -> bool:
    """Tell whether a group's diff folds what was adopted elsewhere. That could cover another member's finding."""
    return len(members) == 1 or {member.rank for member in members} == {RANKS.index(None)}


def _entry(session: Session, first: Waiting, group: Group | None, members: Sequence[Pending]) -> Entry:
    # The members are in the order of their use, so none is used if the first is not.
    if len(members) < 2 or not first.reach.is_used:
        return Entry(first, group, first.reach)
    reach = joint_reach(session, [member.skill_id for member in members if member.place != UNUSED])
    # The members of a group all join and leave the same agents.
    return Entry(first, group, replace(reach, joins=first.reach.joins, leaves=first.reach.leaves))


def _is_first_member(groups: Sequence[Sequence[Pending]]) -> ColumnElement[bool]:
    """Build the condition that a skill is the first member of one of these groups."""
    firsts = [members[0].skill_id for members in groups]
    # The ids are written into the statement, because there may be more of them than it can have parameters.
    return Skill.id.in_(bindparam("first_members", firsts, literal_execute=True))


def _views(session: Session, actor: Actor, groups: Sequence[Sequence[Pending]]) -> dict[str, Group]:
    """Describe each group, by the name of its first member."""
    adopted = folds_adopted_by(session, actor, [members[0].change for members in groups if may_fold_adopted(members)])
    views = {}
    for members in groups:
        first = members[0]
        lines = None if first.lines is None else first.lines - count_lines(adopted.get(first.change, ()))
        listed = [Member(member.skill, member.digest, member.base) for member in members]
        views[first.skill] = Group(id_of(members), lines, listed)
    return views
