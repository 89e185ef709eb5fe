"""Reading a group's one diff, and deciding all of its members at once."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select

from skillpin.domain.review.findings.reviewed import ReviewedFinding
from skillpin.domain.sync.report import Fault
from skillpin.errors import UsageError
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.comments import CommentView, comments_on
from skillpin.services.library.reach import Reach, reach_of
from skillpin.services.library.skills import SkillView
from skillpin.services.review import decisions
from skillpin.services.review.analysis.backlog import catch_up
from skillpin.services.review.diffs import Diff, diff_of_member
from skillpin.services.review.findings import findings_by_change
from skillpin.services.review.gates import Consent, blocks_for
from skillpin.services.review.groups.listing import may_fold_adopted
from skillpin.services.review.groups.members import Pending, find_group, id_of
from skillpin.services.review.queue import EVERYTHING, QueueFilter, conditions_of
from skillpin.services.review.queue_rows import waiting
from skillpin.services.review.reading.marks import note_readings
from skillpin.services.review.releases.changes import release_warnings
from skillpin_models import Skill, Source


@dataclass(frozen=True)
class MemberReview:
    """One update of a group, with the findings and gates that are its own."""

    skill: str
    digest: str
    base: str
    source: str | None
    owner: str | None
    findings: list[ReviewedFinding]
    blocks: list[Fault]
    reach: Reach
    comments: list[CommentView]
    release_warnings: list[str]


@dataclass(frozen=True)
class GroupReview:
    """A group with its one diff."""

    id: str
    members: list[MemberReview]
    diff: Diff
    """That of the first member."""
    holds_own_name: bool
    """The edit names the skill, so each member has its own name where the diff has the first one's."""


def read_group(
    workspace: Workspace, actor: Actor, group: str, full: bool = False, queue_filter: QueueFilter = EVERYTHING
) -> GroupReview:
    """Return a group's members and its diff. A group that was listed for named skills needs the same filter."""
    members = _find(workspace, actor, group, queue_filter)
    with workspace.db.read() as session:
        findings = findings_by_change(session, workspace.settings.limits, [one.change for one in members])
        blocks = blocks_for(session, workspace.settings.limits, actor, [member.change for member in members])
        reaches = reach_of(session, [member.skill for member in members])
        comments = comments_on(session, {member.skill_id: member.digest for member in members})
        warnings = release_warnings(session, [member.skill for member in members])
        origins = waiting(select(Skill.name, Source.name, Skill.owner)).outerjoin(Source, Source.id == Skill.source_id)
        origin_of = {name: (source, owner) for name, source, owner in session.execute(origins)}
    reviews = []
    for member in members:
        source, owner = origin_of.get(member.skill, (None, None))
        own = findings[member.change]
        context = (blocks[member.skill], reaches.get(member.skill, Reach()), comments[member.skill_id])
        warned = warnings.get(member.skill, [])
        reviews.append(MemberReview(member.skill, member.digest, member.base, source, owner, own, *context, warned))
    diff = diff_of_member(workspace, actor, members[0].change, full, may_fold_adopted(members))
    note_readings(workspace, actor, {member.skill_id: member.digest for member in members})
    return GroupReview(id_of(members), reviews, diff, members[0].own_name is not None)


def adopt_group(
    workspace: Workspace, actor: Actor, group: str, consent: Consent, without: Collection[str] = ()
) -> list[SkillView]:
    """Adopt all of a group's members but those in `without`, or none. Each passes its own gates."""
    return decisions.adopt(workspace, actor, members_of(workspace, actor, group, without), consent)


def reject_group(
    workspace: Workspace, actor: Actor, group: str, reason: str | None = None, without: Collection[str] = ()
) -> list[SkillView]:
    """Reject all of a group's members but those in `without`, or none."""
    return decisions.reject_several(workspace, actor, members_of(workspace, actor, group, without), reason)


def _find(workspace: Workspace, actor: Actor, group: str, queue_filter: QueueFilter = EVERYTHING) -> list[Pending]:
    require_person(actor)
    catch_up(workspace)
    with workspace.db.read() as session:
        conditions = conditions_of(session, actor, queue_filter)
        return find_group(session, workspace.settings.limits, actor, group, conditions)


def members_of(
    workspace: Workspace, actor: Actor, group: str, without: Collection[str] = ()
) -> list[decisions.Reviewed]:
    """Name the revision of each member that is not left out. The decision then checks them under their locks."""
    members = _find(workspace, actor, group)
    left_out = set(without)
    strangers = left_out - {member.skill for member in members}
    if strangers:
        raise UsageError(f"{min(strangers)} is not in this group, so it cannot be left out. Check the name.")
    chosen = [member for member in members if member.skill not in left_out]
    if not chosen:
        raise UsageError("Every member of the group is left out. Keep at least one.")
    return [decisions.Reviewed(member.skill, member.digest, member.base) for member in chosen]
