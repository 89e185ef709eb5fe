"""The renames that wait for review, each a gone skill with the new one that looks like it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session, aliased

from skillpin.domain.common.units import counted
from skillpin.domain.review.edits.edit import group_id
from skillpin.domain.review.prefixes import prefix_of
from skillpin.services.core.use import USE
from skillpin.services.library.reach import Reach, combined, reach_of
from skillpin.services.review.gone import IS_GONE
from skillpin_models import Skill, Source

_Newcomer = aliased(Skill)
_IS_ITS_SUCCESSOR = (
    (_Newcomer.id == Skill.successor_id)
    & (_Newcomer.source_id == Skill.source_id)
    & ~_Newcomer.approved
    & _Newcomer.upstream.is_not(None)
)
_PAIRS = select(Skill.id).join_from(Skill, _Newcomer, _IS_ITS_SUCCESSOR).correlate(None)
_OFFERS = _PAIRS.where(IS_GONE)
_KEPT_OFFERS = _PAIRS.where(Skill.state == "gone", Skill.gone_at.is_(None))
_NAMES = _OFFERS.with_only_columns(_Newcomer.name, Skill.name)
IS_RENAMED = Skill.id.in_(_OFFERS)
"""The skill is the gone half of a rename that waits."""
IS_SUCCESSOR = Skill.id.in_(_OFFERS.with_only_columns(_Newcomer.id))
"""The skill is the new half of a rename that waits."""


@dataclass(frozen=True)
class Rename:
    """A gone skill, and the new skill that looks like it under another name."""

    skill: str
    successor: str
    base: str
    """The gone skill's pin."""
    digest: str
    """What the successor's folder holds."""
    source: str
    owner: str | None
    since: datetime | None
    """Null if someone chose to keep the gone skill, which takes the rename off the queue."""
    reach: Reach
    """That of the gone skill. Its `joins` are the agents whose rules admit the new name or content."""


@dataclass(frozen=True)
class RenameGroup:
    """One rename, or all those by which a repository put the same prefix before its skills' names."""

    id: str
    """It changes if any member does."""
    prefix: str | None
    """Null for a rename that stands alone."""
    members: Sequence[Rename]

    @classmethod
    def of(cls, prefix: str | None, members: Sequence[Rename]) -> "RenameGroup":
        """Return the group of these renames."""
        identity = group_id((f"{member.skill} {member.successor}", member.base, member.digest) for member in members)
        return cls(identity, prefix if len(members) > 1 else None, members)

    @property
    def title(self) -> str:
        """What was renamed to what, in a few words."""
        if self.prefix:
            return f"{counted(len(self.members), 'skill')} got the prefix {self.prefix}"
        return f"{self.members[0].skill} → {self.members[0].successor}"

    @property
    def reach(self) -> Reach:
        """Who uses any of the skills."""
        return combined([member.reach for member in self.members])


def read_renames(session: Session, *conditions: ColumnElement[bool]) -> list[RenameGroup]:
    """List the renames that wait and whose gone skill meets the conditions, those in use first."""
    groups: dict[tuple[str, str | None], list[Rename]] = defaultdict(list)
    for prefix, rename in _read(session, _OFFERS.where(*conditions)):
        groups[rename.source if prefix else rename.skill, prefix].append(rename)
    return [RenameGroup.of(prefix, members) for (_, prefix), members in groups.items()]


def every_rename(session: Session) -> list[RenameGroup]:
    """List the renames that wait, and each that is still offered although its gone skill was kept."""
    return read_renames(session) + [RenameGroup.of(None, [rename]) for _, rename in _read(session, _KEPT_OFFERS)]


def _read(session: Session, offers: Select[int]) -> list[tuple[str | None, Rename]]:
    """Read each offer, with the prefix that makes its new name, if one does."""
    columns = offers.with_only_columns(Skill.upstream_name, _Newcomer.upstream_name, Skill.name, _Newcomer.name)
    columns = columns.add_columns(Skill.pin, _Newcomer.upstream, Source.name, Skill.owner, Skill.gone_at)
    query = columns.join(Source, Source.id == Skill.source_id).order_by(USE, Skill.name)
    rows: Sequence[Any] = session.execute(query).all()
    reaches = reach_of(session, [name for row in rows for name in row[2:4]])
    renames = []
    for old_name, new_name, name, *facts in rows:
        successor = facts[0]
        joins = tuple(agent for agent in reaches[successor].joins if agent not in reaches[name].agents)
        facts.append(replace(reaches[name], joins=joins))
        renames.append((prefix_of(old_name, new_name), Rename(name, *facts)))
    return renames


def predecessors(session: Session) -> dict[str, str]:
    """Map the name of each new skill that is offered as a rename to the gone skill's."""
    return dict(session.execute(_NAMES).all())
