"""Sort pending updates into groups, by the signatures that their summaries hold."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.edits.edit import group_id, is_group_id
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.paging import ALL_ROWS, Window, after_cursor
from skillpin.services.library.pins import IS_PENDING
from skillpin.services.library.reach import set_changes
from skillpin.services.review.deferrals.rows import deferrals_of
from skillpin.services.review.findings import Annotations, findings_by_change
from skillpin.services.review.groups.caveats import Caveats
from skillpin.services.review.queue_rows import BASE, ORDER, RANKS, WAITING_DIGEST, waiting
from skillpin.services.review.reading.folds import Change
from skillpin_models import Skill, Summary, Update

_DANGER = RANKS.index("danger")


class Pending(NamedTuple):
    """What waits for a skill, with what decides its group. The last four fields are None until it is summarised."""

    skill_id: int
    skill: str
    base: str
    """Empty for a new skill."""
    digest: str
    place: int
    """Its place in the queue by its use."""
    owner_id: int | None
    source_id: int | None
    edit: str | None
    own_name: str | None
    rank: int | None
    lines: int | None

    @property
    def change(self) -> tuple[str, str, str]:
        """The skill's name, its pin and the pending digest."""
        return self.skill, self.base, self.digest


def id_of(members: Sequence[Pending]) -> str:
    """Return the id of the group of these members."""
    return group_id(member.change for member in members)


def read_groups(
    session: Session,
    limits: Limits,
    conditions: Sequence[ColumnElement[bool]],
    caveats: Caveats,
    window: Window = ALL_ROWS,
) -> list[list[Pending]]:
    """List in the queue's order the groups of what waits and meets the conditions. A new skill is alone in its group.

    A group is in the window if its first member is. One more is returned than its limit, if more follow.
    """
    rows = list(map(Pending._make, session.connection().execute(_rows_query(*conditions)).all()))
    later = _ids_after(session, window.cursor) if window.cursor else None

    def in_window(groups: list[list[Pending]]) -> list[list[Pending]]:
        if later is not None:
            groups = [members for members in groups if members[0].skill_id in later]
        return groups[: window.limit + 1] if window.limit else groups

    groups = _by_signature(rows)
    alike = [member for members in groups if len(members) > 1 for member in members]
    if not alike:
        return in_window(groups)
    # The caveats of those that the page will list cost no further queries if they are read now.
    listed = [members[0] for members in in_window(groups) if window.limit and members[0].rank is not None]
    changes = [member.change for member in alike]
    caveats.read([*changes, *(first.change for first in listed)])
    dangerous = {member.skill for member in alike if member.rank == _DANGER}
    differences = _differences(session, caveats, _dangers(session, limits, changes, dangerous))
    for name, agents in set_changes(session, [member.skill for member in alike]).items():
        differences.setdefault(name, {})["sets"] = agents
    if differences:
        places = {row.skill: place for place, row in enumerate(rows)}
        parts = [part for members in groups for part in _split(members, differences)]
        groups = sorted(parts, key=lambda members: places[members[0].skill])
    return in_window(groups)


def find_group(
    session: Session, limits: Limits, actor: Actor, given: str, conditions: Sequence[ColumnElement[bool]] = ()
) -> list[Pending]:
    """Return the members of the group with this id, or refuse. It may have been listed under any filter."""
    wanted = given.strip().lower()
    if not is_group_id(wanted):
        raise UsageError(f"{given!r} is not a group's id, which has 32 hex digits.", remedies.LIST_GROUPS)
    own = set(session.scalars(select(Skill.id).join(Update).where(IS_PENDING, belongs_to(Skill, actor))))
    for group in read_groups(session, limits, conditions, Caveats(session, limits)):
        for members in _as_filtered(group, own):
            if members[0].base and id_of(members) == wanted:
                return members
    message = f"The group {wanted} does not wait for review any more: a member has moved, joined or been decided."
    raise Refusal("stale_review", message, remedies.LIST_GROUPS)


@lru_cache(maxsize=256)
def _rows_query(*conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """Build the query for `Pending` rows in the queue's order. It is cached by the conditions' identity."""
    place = ORDER[0].label("place")
    columns = select(Skill.id, Skill.name, BASE, WAITING_DIGEST, place, Skill.owner_id, Skill.source_id)
    columns = columns.add_columns(Summary.edit, Summary.own_name, Summary.rank, Summary.lines)
    return waiting(columns).where(*conditions).order_by(place, *ORDER[1:])


def _by_signature(rows: Sequence[Pending]) -> list[list[Pending]]:
    """Gather the updates whose stored signatures are equal. One that masks another skill's name is not valid."""
    groups: dict[Hashable, list[Pending]] = defaultdict(list)
    for row in rows:
        has_signature = row.base and row.edit and row.own_name in (None, row.skill)
        groups[row.edit if has_signature else row.skill_id].append(row)
    return list(groups.values())


def _ids_after(session: Session, cursor: str) -> set[int]:
    return set(session.scalars(waiting(select(Skill.id)).where(after_cursor(session, ORDER, cursor))))


def _dangers(
    session: Session, limits: Limits, changes: Sequence[Change], by_summary: Collection[str]
) -> dict[str, list[str]]:
    """Return by name the rules that find a danger. `by_summary` names the skills whose summaries hold one."""
    annotations = Annotations(session, changes)
    suspects = [change for change in changes if change[0] in by_summary or annotations.bear_on(change)]
    if not suspects:
        return {}
    return {
        name: sorted(finding.rule for finding in findings if finding.severity == "danger")
        for (name, _, _), findings in findings_by_change(session, limits, suspects).items()
    }


def _differences(
    session: Session, caveats: Caveats, dangers: Mapping[str, list[str]]
) -> dict[str, dict[str, Hashable]]:
    """Return by name what an update's fellow members must share besides the edit. Most updates have nothing."""
    differences: dict[str, dict[str, Hashable]] = defaultdict(dict)
    for name, rules in dangers.items():
        if rules:
            differences[name]["dangers"] = tuple(rules)
    for name, blocks in caveats.blocks.items():
        if blocks:
            differences[name]["gates"] = tuple(block.code for block in blocks)
    for name, tally in caveats.tallies.items():
        signers = frozenset(signature.by for signature in tally.signed)
        differences[name]["sign-offs"] = (tally.needed, tally.owner, tally.authors, signers)
    for name, rejected in caveats.rejections.items():
        differences[name]["rejection"] = (rejected.by, rejected.reason)
    for name, warnings in caveats.release_warnings.items():
        differences[name]["releases"] = tuple(warnings)
    for name in (*caveats.quarantines, *caveats.revocation_notes):  # Each must be read for what it leaves unchanged.
        differences[name]["recall"] = name
    for name in deferrals_of(session, caveats.once_deferred & caveats.blocks.keys()):
        differences[name]["set aside"] = True
    return differences


def _split(members: list[Pending], differences: Mapping[str, Mapping[str, Hashable]]) -> list[list[Pending]]:
    """Divide updates that make the same edit into those that have the same differences."""
    parts: dict[Hashable, list[Pending]] = defaultdict(list)
    for member in members:
        parts[tuple(differences.get(member.skill, {}).items())].append(member)
    return list(parts.values())


def _as_filtered(group: list[Pending], own: set[int]) -> Iterator[list[Pending]]:
    """Yield a group, and each part of it that the queue lists as a group when it is filtered by owner or source."""
    yield group
    if len(group) == 1:
        return
    by_owner: dict[int | None, list[Pending]] = defaultdict(list)
    for member in group:
        by_owner[member.owner_id].append(member)
    for members in (group, [member for member in group if member.skill_id in own], *by_owner.values()):
        by_source: dict[int | None, list[Pending]] = defaultdict(list)
        for member in members:
            by_source[member.source_id].append(member)
        if members:
            yield members
            yield from by_source.values()
