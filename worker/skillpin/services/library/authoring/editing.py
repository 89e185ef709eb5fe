"""What every edit of a skill's files shares, whether it is saved, proposed or kept as a patch."""

from collections.abc import Container
from dataclasses import dataclass

from sqlalchemy.orm import Session

from skillpin.domain.authoring.applying import FileContent
from skillpin.domain.authoring.checking import Checked, with_place
from skillpin.domain.authoring.draft import warn_of_env_files
from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.tags import unknown_tags
from skillpin.services.library.contents import files_of, read_contents, store_revisions
from skillpin.services.library.skills import SkillView
from skillpin.services.policy.store import policy_in_force


@dataclass(frozen=True)
class EditedSkill(SkillView):
    """A skill after an edit."""

    warnings: list[str]
    """What a sync would warn of in the edited files, the tags that the policy lacks, and any .env file."""


def load_files(session: Session, digest: str | None) -> dict[str, FileContent]:
    """Return the files of a revision with their contents. There are none if `digest` is None."""
    files = files_of(session, digest)
    contents = read_contents(session, files)
    return {file.path: FileContent(file.mode, contents[file.sha256]) for file in files}


def store_checked(session: Session, checked: Checked) -> str:
    """Store checked files as a revision, and return its digest."""
    store_revisions(session, [checked.folder], checked.snapshot)
    return checked.digest


def warnings_of(session: Session, limits: Limits, checked: Checked, ignored: Container[str] = ()) -> list[str]:
    """List the warnings on checked files, without those whose code is `ignored`."""
    tags = unknown_tags(stored_frontmatter(checked.manifest, limits), policy_in_force(session).tags)
    problems = [*checked.folder.problems, *tags]
    warnings = [with_place(each) for each in problems if each.severity == "warning" and each.code not in ignored]
    return warnings + warn_of_env_files(checked.snapshot.files)
