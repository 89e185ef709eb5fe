"""Showing a proposal to its reviewer."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from skillpin.domain.review.similar_skills import Similar
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin.services.proposals.deciding import obstacle_to
from skillpin.services.proposals.rows import ProposalView, view_of
from skillpin.services.review.diffs import Diff, compare_stored
from skillpin.services.review.sign_offs.tallies import tally_of_proposal, view_of_tally
from skillpin.services.search.similar import similar_to
from skillpin_models import Proposal, Skill


@dataclass(frozen=True)
class ProposalInFull(ProposalView):
    """A proposal, with its diff and the skills that resemble it."""

    diff: Diff
    """While it waits, against the skill's present pin, which may have moved since `base`."""
    similar: list[Similar]
    obstacle: Fault | None
    """Why it can no longer be applied, although it waits."""
    quarantined: bool
    """The skill that it changes is in quarantine, so applying it gives agents nothing yet."""


def read_proposal(workspace: Workspace, actor: Actor, number: int) -> ProposalInFull:
    """Return a proposal with what its reviewer needs: the diff, and similar skills in the library."""
    require_person(actor)
    with workspace.db.read() as session:
        view = view_of(session, number, actor)
        target = session.scalar(select(Skill).join(Proposal).where(Proposal.id == number))
        obstacle = obstacle_to(session, session.get_one(Proposal, number), target) if view.state == "pending" else None
        tally = None
        if view.state == "pending" and not obstacle:
            tally = tally_of_proposal(session, workspace.settings.limits, session.get_one(Proposal, number), target)
        sign_offs = view_of_tally(session, tally)
    base = target.pin if target and view.state == "pending" else view.base
    diff = compare_stored(workspace, view.skill, base, view.digest, full=True)
    return ProposalInFull(
        **vars(view),
        diff=replace(diff, sign_offs=sign_offs, blocks=tuple(tally.blocks_for(actor) if tally else ())),
        similar=similar_to(workspace, view.skill, view.digest, target.id if target else None),
        obstacle=Fault.of(obstacle) if obstacle else None,
        quarantined=bool(target and target.quarantined_at),
    )
