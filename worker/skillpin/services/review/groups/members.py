"""Sort pending updates into groups, by the signatures that their summaries hold."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.edits.edit import group_id, is_group_id
from skillpin.errors import Refusal, UsageError
from skillpin.services.core.access import Actor
from skillpin.services.core.owners import belongs_to
from skillpin.services.core.paging import in_order
from skillpin.services.library.pins import IS_PENDING
from skillpin.services.review.checks.status import blocks_of
from skillpin.services.review.deferrals.rows import DEFERRED_IDS
from skillpin.services.review.findings import Annotations, findings_by_change
from skillpin.services.review.quarantine_notes import quarantine_notes
from skillpin.services.review.queue_rows import ORDER, RANKS, waiting
from skillpin.services.review.reading.earlier import last_rejections
from skillpin_models import Skill, Summary, Update

_DANGER = RANKS.index("danger")


class Pending(NamedTuple):
    """A pending update, with what decides its group. The last four fields are None until it is summarised."""

    skill_id: int
    skill: str
    base: str
    digest: str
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


def read_groups(session: Session, limits: Limits, conditions: Sequence[ColumnElement[bool]]) -> list[list[Pending]]:
    """Divide the pending updates that meet the conditions into groups. Groups and members are in the queue's order."""
    columns = select(Skill.id, Skill.name, Skill.pin, Update.digest, Skill.owner_id, Skill.source_id)
    columns = columns.add_columns(Summary.edit, Summary.own_name, Summary.rank, Summary.lines)
    query = in_order(session, waiting(columns).where(Skill.approved, *conditions), ORDER)
    updates = [Pending._make(row) for row in session.connection().execute(query).all()]
    edits = Counter(update.edit for update in updates)
    alike = [
        update
        for update in updates
        if update.edit and edits[update.edit] > 1 and update.own_name in (None, update.skill)
    ]
    keys = _group_keys(session, limits, alike) if alike else {}
    groups: dict[Hashable, list[Pending]] = defaultdict(list)
    for update in updates:
        groups[keys.get(update.skill, update.skill)].append(update)
    return list(groups.values())


def find_group(
    session: Session, limits: Limits, actor: Actor, given: str, conditions: Sequence[ColumnElement[bool]] = ()
) -> list[Pending]:
    """Return the members of the group with this id, or refuse. It may have been listed under any filter."""
    wanted = given.strip().lower()
    if not is_group_id(wanted):
        raise UsageError(f"{given!r} is not a group's id, which has 32 hex digits.", remedies.LIST_GROUPS)
    own = set(session.scalars(select(Skill.id).join(Update).where(IS_PENDING, belongs_to(Skill, actor))))
    for group in read_groups(session, limits, conditions):
        for members in _as_filtered(group, own):
            if id_of(members) == wanted:
                return members
    message = f"The group {wanted} does not wait for review any more: a member has moved, joined or been decided."
    raise Refusal("stale_review", message, remedies.LIST_GROUPS)


def _group_keys(session: Session, limits: Limits, updates: Sequence[Pending]) -> dict[str, Hashable]:
    """Return by name what a group's members share: the edit, gates, dangers, a rejection and being set aside."""
    digests = {update.skill: update.digest for update in updates}
    blocks = blocks_of(session, digests)
    quarantined = quarantine_notes(session, limits, digests)
    rejections = last_rejections(session)
    annotations = Annotations(session, [update.change for update in updates])
    suspects = [update.change for update in updates if update.rank == _DANGER or annotations.bear_on(update.change)]
    deferred = set(session.scalars(DEFERRED_IDS))
    dangers = {
        change: tuple(sorted(finding.rule for finding in findings if finding.severity == "danger"))
        for change, findings in findings_by_change(session, limits, suspects).items()
    }
    keys: dict[str, Hashable] = {}
    for update in updates:
        if update.skill in quarantined:  # Each must be read for what it leaves unchanged.
            continue
        gates = tuple(block.code for block in blocks[update.skill])
        rejected = rejections.get(update.skill)
        rejection = rejected and (rejected.by, rejected.reason)
        is_deferred = update.skill_id in deferred
        keys[update.skill] = (update.edit, gates, dangers.get(update.change, ()), rejection, is_deferred)
    return keys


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
