"""A source's folders as they stand now: its last scan, with all that people have decided since."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, case, exists, false, func, literal, select, true, union_all
from sqlalchemy.orm import Session

from skillpin.domain.common.problems import Problem
from skillpin.domain.review.standing import SkillState
from skillpin.domain.sync.report import Outcome
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin_models import Deletion, ScanEntry, Skill, Source

STATES = ("invalid", "collision", "new", "update", "gone", "behind", "deleted", "ignored", "current")
"""The states of a folder, with those that need attention first."""


@dataclass(frozen=True)
class FolderView:
    """One folder of a source."""

    state: str
    name: str | None
    path: str
    digest: str | None
    is_skill: bool
    """Whether a skill of the library follows this folder. `name` is then that skill's."""
    is_name_taken: bool
    """Whether any skill of the library has this name."""
    quarantined: bool
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Folders:
    """One page of a source's folders, with the number of all its folders in each state."""

    counts: dict[str, int]
    folders: list[FolderView]
    next_start: int | None


class _Group(NamedTuple):
    """Folders of one state that one query reads, by name."""

    state: str
    size: int
    query: Select[*tuple[Any, ...]]


def list_folders(workspace: Workspace, actor: Actor, name: str, state: str | None, start: int, limit: int) -> Folders:
    """List a source's folders by state and then by name, beginning at the position `start`.

    Only the rows of that page are read, so its cost hardly depends on the size of the source.
    """
    require_person(actor)
    with workspace.db.read() as session:
        source_id = find(session, Source, name).id
        groups = [*_groups_of_skills(session, source_id), *_groups_of_other_folders(session, source_id)]
        groups.sort(key=lambda group: STATES.index(group.state))
        wanted = [group for group in groups if state in (None, group.state)]
        folders = _read(session, wanted, start, limit)
    counts: Counter[str] = Counter()
    for group in groups:
        counts[group.state] += group.size
    has_more = sum(group.size for group in wanted) > start + limit
    return Folders(dict(counts), folders, start + limit if has_more else None)


def _groups_of_skills(session: Session, source_id: int) -> Iterator[_Group]:
    own = Skill.source_id == source_id
    key = (Skill.state, Skill.approved)
    rows = (
        select(Skill.name, Skill.path, Skill.upstream, true().label("is_skill"), true().label("is_name_taken"))
        .add_columns(Skill.quarantined_at.is_not(None).label("quarantined"), ScanEntry.problems)
        .outerjoin_from(Skill, ScanEntry)
        .order_by(Skill.name)
    )
    sizes = select(*key, func.count()).where(own).group_by(*key).order_by(*key)
    for state, approved, size in session.execute(sizes):
        waits_as_new = not approved and state not in (SkillState.GONE, SkillState.INVALID)
        query = rows.where(own, Skill.state == state, Skill.approved == approved)
        yield _Group("new" if waits_as_new else state, size, query)


def _groups_of_other_folders(session: Session, source_id: int) -> Iterator[_Group]:
    others = (ScanEntry.source_id == source_id) & ScanEntry.skill_id.is_(None)
    its_state = _state_without_skill(source_id)
    is_name_taken = exists().where(Skill.name == ScanEntry.name)
    rows = (
        select(ScanEntry.name, ScanEntry.path, ScanEntry.digest, false().label("is_skill"))
        .add_columns(is_name_taken.label("is_name_taken"), false().label("quarantined"), ScanEntry.problems)
        .order_by(ScanEntry.position)
    )
    states = select(its_state.label("state")).where(others).subquery()
    for state, size in session.execute(select(states.c.state, func.count()).group_by(states.c.state)):
        if state:
            yield _Group(state, size, rows.where(others, its_state == state))


def _state_without_skill(source_id: int) -> ColumnElement[str | None]:
    """Build the state of an entry that no skill follows. It is null if the entry no longer stands for a folder."""
    deletions = select(Deletion).where(Deletion.source_id == source_id)
    has_deleted_name = ScanEntry.name.in_(deletions.with_only_columns(Deletion.upstream_name))
    # A skill that was imported under another name is known by its folder alone.
    has_deleted_path = ScanEntry.path.in_(deletions.with_only_columns(Deletion.path))
    was_skipped = ScanEntry.outcome.in_((Outcome.INVALID.value, Outcome.COLLISION.value, Outcome.IGNORED.value))
    is_deleted = ScanEntry.digest.is_not(None) & (has_deleted_name | (has_deleted_path & ~was_skipped))
    return case((is_deleted, "deleted"), (was_skipped, ScanEntry.outcome))


def _read(session: Session, groups: list[_Group], start: int, limit: int) -> list[FolderView]:
    """Read, in one statement, the part of each group that falls on the page."""
    parts = []
    position = 0
    for place, group in enumerate(groups):
        first = max(start - position, 0)
        end = min(start + limit - position, group.size)
        if first < end:
            part = group.query.offset(first).limit(end - first).subquery()
            parts.append(select(literal(place), *part.c))
        position += group.size
    if not parts:
        return []
    rows = sorted(session.execute(union_all(*parts)), key=lambda row: (row[0], row[1] or "", row[2]))
    return [_view(groups[place].state, *columns) for place, *columns in rows]


def _view(state: str, *columns: Any) -> FolderView:
    name, path, digest, is_skill, is_name_taken, quarantined, stored = columns
    # A rejection can be lifted after the scan, and the state tells of it anyway.
    problems = tuple(Problem(**problem) for problem in stored or () if problem["code"] != "rejected")
    return FolderView(state, name, path, digest, is_skill, is_name_taken, quarantined, problems)
