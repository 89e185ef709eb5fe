"""The pass rates of a skill's revisions, side by side."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.outcomes.rates import PassRate
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.levels import Level, claimed_level
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of, manifest_of, read_contents
from skillpin.services.library.versions import versions_of
from skillpin_models import Pin, RevisionTally, Skill


@dataclass(frozen=True)
class RevisionRate(PassRate):
    """The outcomes that one check has posted on one revision."""

    check: str
    digest: str
    version: str | None
    pinned: bool
    dropped_from: str | None
    """The earlier revision that this one was found to be clearly worse than."""


@dataclass(frozen=True)
class SkillOutcomes:
    """How a skill's revisions have done."""

    skill: str
    revisions: list[RevisionRate]
    """By check, and then newest first. A revision without outcomes is left out."""


def compare_outcomes(workspace: Workspace, actor: Actor, name: str) -> SkillOutcomes:
    """Return the pass rate of each revision of a skill, with its counts and its uncertainty."""
    require_person(actor)
    with workspace.db.read() as session:
        skill = find(session, Skill, name)
        tallies = list(session.scalars(select(RevisionTally).filter_by(skill_id=skill.id)))
        if not tallies:
            return SkillOutcomes(name, [])
        places = {digest: place for place, digest in enumerate(approved_in_order(session, skill))}
        versions = versions_of(session, {tally.digest for tally in tallies})
    tallies.sort(key=lambda tally: (tally.check_name, -places[tally.digest]))
    rates = [
        RevisionRate(
            **vars(PassRate.of(tally.passed, tally.total)),
            check=tally.check_name,
            digest=tally.digest,
            version=versions[tally.digest],
            pinned=tally.digest == skill.pin,
            dropped_from=tally.dropped_from,
        )
        for tally in tallies
    ]
    return SkillOutcomes(name, rates)


def approved_in_order(session: Session, skill: Skill) -> list[str]:
    """List the revisions that were ever approved for a skill, by when each first was. A rollback reorders nothing."""
    pinned = select(Pin.digest).where(Pin.skill_id == skill.id, Pin.action != "arrive").order_by(Pin.id)
    return list(dict.fromkeys(session.scalars(pinned)))


def level_claimed_by(session: Session, limits: Limits, digest: str) -> Level | None:
    """Read the level that a stored revision claims in its frontmatter."""
    (data,) = read_contents(session, [manifest_of(files_of(session, digest))]).values()
    return claimed_level(stored_frontmatter(data, limits).fields)
