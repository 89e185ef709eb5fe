"""Writing pinned skills to a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.skill.revision import File
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.folders.ledger import SkillsFolder, Written
from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.lookup import find
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.library.names import renamed_within
from skillpin.services.library.past import retired_names
from skillpin.services.library.quarantine.withholding import (
    WITHHELD_WITH,
    deleted_after_quarantine,
    require_not_withheld,
)
from skillpin.services.library.reach import note_pulled
from skillpin.services.library.rollout.revoked import require_not_revoked, revocation_blocks
from skillpin.services.library.scope import readable_channel, scope_of
from skillpin.services.library.served import served
from skillpin_models import Skill

_IS_WITHHELD = Skill.quarantined_at.is_not(None) | WITHHELD_WITH.is_not(None)


@dataclass
class Export:
    """What an export wrote, removed and left out."""

    directory: str
    skills: list[Written] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Files that someone had added to or edited in the removed skills."""
    set_aside: list[str] = field(default_factory=list)
    """Where such files of a quarantined skill were moved to, so that no agent loads them."""
    unapproved: list[str] = field(default_factory=list)
    quarantined: list[str] = field(default_factory=list)
    """The skills in quarantine, and those that are withheld with them."""
    revoked: list[str] = field(default_factory=list)
    """The skills whose pin is revoked."""
    error: Fault | None = None
    """Why some skills were not written. The others were."""


class _Choice(NamedTuple):
    digests: dict[str, str]
    unapproved: list[str]
    quarantined: list[str]
    revoked: list[str]
    lacking: list[str]
    """The approved skills that the channel does not have."""


def export(
    workspace: Workspace,
    actor: Actor,
    directory: Path,
    names: Sequence[str] = (),
    progress: Progress = silent,
    channel: str | None = None,
) -> Export:
    """Write the named skills to a folder, or all that are served if none is named.

    A full export also removes the skills that an earlier one wrote and that were deleted, quarantined or revoked
    since, or that the `channel` lacks.
    """
    require_person(actor)
    failures = []
    _choose(workspace, actor, names, channel)  # Refuse a wrong name before the folder is made.
    with SkillsFolder.open(directory) as folder:
        # Chosen again under the folder's lock, so that of two exports the later writes the later pins.
        chosen = _choose(workspace, actor, names, channel)
        result = Export(
            str(directory), unapproved=chosen.unapproved, quarantined=chosen.quarantined, revoked=chosen.revoked
        )
        for name, digest in chosen.digests.items():
            progress(f"writing {name}")
            with workspace.db.read() as session:
                files = files_of(session, digest)
            try:
                result.skills.append(folder.write(name, digest, files, partial(_read, workspace), overwrite=True))
            except Refusal as refusal:
                failures.append(refusal)
        if not names:
            # Only what this library withdrew: run against another or an empty one, an export removes nothing.
            with workspace.db.read() as session:
                stopped = {*chosen.quarantined, *chosen.revoked}
                renamed = renamed_within(session, select(Skill.id, Skill.name, Skill.pin))
                former_names = {former for former, name in renamed.items() if name in stopped}
                withheld = deleted_after_quarantine(session) | stopped | former_names
                withdrawn = retired_names(session).union(withheld, chosen.lacking)
            result.removed = sorted((folder.skills & withdrawn) - chosen.digests.keys())
            for name in result.removed:
                if name in withheld:
                    result.set_aside += folder.withhold(name)
                else:
                    result.left += [f"{name}/{path}" for path in folder.remove(name)]
    note_pulled(workspace, chosen.digests)
    if failures:
        result.error = Fault(failures[0].code, " ".join(failure.message for failure in failures[:10]))
    return result


def _read(workspace: Workspace, files: Sequence[File]) -> dict[str, bytes]:
    with workspace.db.read() as session:
        return read_contents(session, files)


def _choose(workspace: Workspace, actor: Actor, names: Sequence[str], channel: str | None) -> _Choice:
    """Pick the revisions to write. Refuse a named skill that is not served."""
    with workspace.db.read() as session:
        scope = scope_of(None, readable_channel(session, actor, channel))
        digests = dict(sorted((name, digest) for _, name, digest in session.execute(served(scope))))
        approved = select(Skill.id, Skill.name, Skill.pin).where(Skill.approved)
        pins = {name: digest for _, name, digest in session.execute(approved if scope is None else scope)}
        unserved = {name: digest for name, digest in pins.items() if name not in digests}
        for name in names:
            if name not in digests:
                _refuse(session, find(session, Skill, name), unserved.get(name), channel)
        if names:
            return _Choice({name: digests[name] for name in names}, [], [], [], [])
        unapproved = session.scalars(select(Skill.name).where(~Skill.approved))
        revoked = set(revocation_blocks(session, unserved))
        in_quarantine = set(session.scalars(select(Skill.name).where(_IS_WITHHELD))).difference(digests)
        quarantined = in_quarantine | (unserved.keys() - revoked)
        lacking = [name for _, name, _ in session.execute(approved) if name not in pins] if channel else []
        return _Choice(digests, sorted(unapproved), sorted(quarantined), sorted(revoked), lacking)


def _refuse(session: Session, skill: Skill, pin: str | None, channel: str | None) -> NoReturn:
    """Say why a skill is not served. `pin` is its approved pin in the channel or the library, if it has one."""
    require_not_withheld(session, skill)
    if pin:
        require_not_revoked(session, {skill.name: pin}, "is not served")
    if channel and skill.approved:
        cause = f"{channel} pins a quarantined revision of {skill.name}." if pin else f"{channel} lacks {skill.name}."
        raise Refusal("not_served", cause, remedies.SEE_CHANNEL.about(channel=channel))
    raise Refusal("not_approved", f"Nobody has approved {skill.name} yet.", remedies.READ_DIFF.about(skill=skill.name))
