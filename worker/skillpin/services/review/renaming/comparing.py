"""Reading what a rename changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.comments import discussion_of
from skillpin.services.library.origins import origins_of
from skillpin.services.policy.store import policy_in_force
from skillpin.services.review.analysis.rows import Subject
from skillpin.services.review.analysis.sharing import analyse
from skillpin.services.review.checks.status import blocks_of, checks_of
from skillpin.services.review.diffs import Diff, diff_of_rename
from skillpin.services.review.quarantine_notes import QuarantineNote, quarantine_notes
from skillpin.services.review.renaming.offers import Rename, RenameGroup, every_rename
from skillpin.services.review.sign_offs.tallies import tallies_of
from skillpin_models import Skill


@dataclass(frozen=True)
class RenameReview(Rename):
    """A rename, with the change from the gone skill's pin to what its successor holds."""

    diff: Diff
    successor_quarantine: QuarantineNote | None
    """Set while the successor is in quarantine. The rename cannot be accepted until it is released."""


@dataclass(frozen=True)
class GroupOfRenames(RenameGroup):
    """A group of renames, each with its diff."""

    members: Sequence[RenameReview]
    unread: int
    """How many more members the group has than were asked for."""


def read_rename(
    workspace: Workspace, actor: Actor, name: str, full: bool = False, most: int | None = None
) -> GroupOfRenames:
    """Compare the rename that has the named skill as either half, and the others of its group: `most` in all."""
    require_person(actor)
    with workspace.db.read() as session:
        find(session, Skill, name)
        groups = every_rename(session)
    for group in groups:
        named = [member for member in group.members if name in (member.skill, member.successor)]
        if named:
            shown = [*named, *(member for member in group.members if member not in named)][:most]
            analyse(workspace, [Subject(member.base, member.digest, member.skill) for member in shown])
            reviews = [_review_of(workspace, actor, member, full) for member in shown]
            return GroupOfRenames(group.id, group.prefix, reviews, len(group.members) - len(shown))
    raise Refusal("no_successor", f"No rename of {name} waits for review. It may have been decided meanwhile.")


def unchecked_commits(session: Session, successor: str, digest: str) -> list[Fault]:
    """Return the block of a rename whose last commit is signed, if the policy asks that of every commit since the pin.

    The forge is asked for those only once the change is staged for the gone skill.
    """
    if not policy_in_force(session).sources.signed:
        return []
    if origins_of(session, {successor: digest})[successor].signature != "verified":
        return []
    cause = "The policy asks for signed commits, and those since the pin are not checked yet."
    return [Fault("signature_unknown", f"{cause} Accept the rename first, and adopt its changes after the next sync.")]


def _review_of(workspace: Workspace, actor: Actor, rename: Rename, full: bool) -> RenameReview:
    changes = diff_of_rename(workspace, actor, (rename.skill, rename.base, rename.digest), full)
    with workspace.db.read() as session:
        successor = session.scalar(select(Skill).where(Skill.name == rename.successor))
        # The successor has inherited the gone skill's checks, and the verdicts are about it.
        checks = checks_of(session, successor, None, rename.digest) if successor else []
        comments = discussion_of(session, find(session, Skill, rename.skill), rename.digest)
        comments += discussion_of(session, successor, rename.digest) if successor else []
        blocks = blocks_of(session, {rename.successor: rename.digest})[rename.successor]
        if rename.digest != rename.base:
            blocks += unchecked_commits(session, rename.successor, rename.digest)
            blocks += _missing_sign_offs(session, workspace.settings.limits, actor, rename)
        halves = dict.fromkeys((rename.skill, rename.successor), rename.digest)
        notes = quarantine_notes(session, workspace.settings.limits, halves)
        of_successor = notes.get(rename.successor) if successor and successor.quarantined_at else None
    diff = replace(changes, checks=tuple(checks), blocks=tuple(blocks), quarantine=notes.get(rename.skill))
    diff = replace(diff, comments=tuple(sorted(comments, key=lambda comment: comment.id)))
    return RenameReview(**vars(rename), diff=diff, successor_quarantine=of_successor)


def _missing_sign_offs(session: Session, limits: Limits, actor: Actor, rename: Rename) -> list[Fault]:
    """Return the block for the sign-offs that the gone skill needs. They can be given once it has the revision."""
    tally = tallies_of(session, limits, [(rename.skill, rename.base, rename.digest)]).get(rename.skill)
    blocks = tally.blocks_for(actor) if tally else []
    advice = "Accept the rename first, and then sign its changes off."
    return [Fault(block.code, f"{block.message} {advice}") for block in blocks]
