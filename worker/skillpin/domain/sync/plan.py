"""Plan what a scan means for the library: which folders are new, changed, colliding or gone. Previews share it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skillpin.domain.common import remedies
from skillpin.domain.common.names import LONGEST_NAME
from skillpin.domain.common.problems import Problem
from skillpin.domain.review.standing import SkillState, Standing, settle, withdraw
from skillpin.domain.skill.references import reference_warnings
from skillpin.domain.skill.tree import basename
from skillpin.domain.sync.folders import Folder, Scan
from skillpin.domain.sync.report import Entry, Outcome


class Tracked(NamedTuple):
    """A skill of the library that follows, or once followed, a folder of the repository."""

    id: int
    name: str
    upstream_name: str
    path: str
    state: str
    pin: str
    upstream: str | None
    pending: str | None = None
    rejected: frozenset[str] = frozenset()
    misread: bool = False
    """Whether `upstream_name` corrects the stored one, which an earlier release misread."""
    patched_from: str | None = None
    """The revision of upstream beneath the pin, if that is patched."""

    @property
    def unpatched_pin(self) -> str:
        """The revision of upstream that the skill is at, whatever patch lies on top."""
        return self.patched_from or self.pin


@dataclass(frozen=True)
class Library:
    """The library, as one source sees it."""

    tracked: Sequence[Tracked] = ()
    detached: Sequence[Tracked] = ()
    """Skills that came from the same repository and have no source now."""
    holders: Mapping[str, str] = field(default_factory=dict)
    """Names that are taken, each with a phrase for who holds it."""
    deleted: Mapping[str, str] = field(default_factory=dict)
    """Upstream names that a person deleted, each with the folder that it had."""
    prefix: str = ""
    """What stands before the names of the source's new skills."""


@dataclass(frozen=True, slots=True)
class Step:
    """What to do about one folder or skill: its entry in the report, and the standing that the skill gets."""

    entry: Entry
    folder: Folder | None = None
    skill: Tracked | None = None
    standing: Standing | None = None


NAME_TAKEN = "name_taken"
REJECTED = Problem("rejected", "info", "This revision was rejected, so it is not staged again.")
_UNREACHABLE = ("submodule", "linked_folder", "alias")
_Match = Callable[[Tracked, Folder], bool]
# The tests that pair a skill with a folder of its name, best first: the same path, the same content, or any folder.
_SAME_SKILL: tuple[_Match, ...] = (
    lambda skill, folder: skill.path == folder.path,
    lambda skill, folder: (skill.upstream or skill.unpatched_pin) == folder.digest,
    lambda skill, folder: True,
)


def plan(scan: Scan, library: Library) -> list[Step]:
    """Match the scanned folders with the library's skills by upstream name, and return a step for each."""
    by_name: dict[str, list[Folder]] = defaultdict(list)
    for folder in sorted(scan.folders, key=_precedence):
        if folder.name and folder.digest:
            by_name[folder.name].append(folder)
    tracked = _by_upstream_name(library.tracked)
    detached = _by_upstream_name(library.detached)
    broken = {folder.path: folder for folder in scan.folders if not folder.digest and not folder.ignored}
    steps = []
    for name, folders in by_name.items():
        steps += _plan_name(name, folders, tracked[name], detached[name], library)
    found = {step.skill.id for step in steps if step.skill}
    steps += _plan_missing([skill for skill in library.tracked if skill.id not in found], broken, scan)
    steps += [_plan_unreadable(folder) for folder in broken.values()]
    steps += [_untracked(folder, Outcome.IGNORED) for folder in scan.folders if folder.ignored]
    return sorted(_warn_of_references(steps), key=lambda step: (step.entry.path, step.entry.name or ""))


def _warn_of_references(steps: list[Step]) -> list[Step]:
    """Add warnings of the paths that lead out of a skill, except into a neighbour that is imported under its name."""
    imported = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED)
    names = {step.entry.path: step.entry.name for step in steps if step.entry.name and step.entry.outcome in imported}
    warned = []
    for step in steps:
        if step.folder and step.folder.outside_references:
            problems = (*step.entry.problems, *reference_warnings(step.folder.outside_references, names))
            step = replace(step, entry=replace(step.entry, problems=problems))
        warned.append(step)
    return warned


def _precedence(folder: Folder) -> tuple[bool, bool, bool, int, str]:
    """Rank folders of one name: with a real SKILL.md, under the top `skills/`, outside dot-folders, shallower."""
    parts = folder.path.split("/") if folder.path else []
    is_outside_skills = parts[:1] != ["skills"]
    is_hidden = any(part.startswith(".") for part in parts)
    return folder.is_linked, is_outside_skills, is_hidden, len(parts), folder.path


def _by_upstream_name(skills: Sequence[Tracked]) -> dict[str, list[Tracked]]:
    """Group skills by upstream name, which several share once a colliding folder is imported under another name.

    A gone skill comes last in its group, so that it takes no folder from one that follows it now.
    """
    groups = defaultdict(list)
    for skill in sorted(skills, key=lambda skill: skill.state == SkillState.GONE):
        groups[skill.upstream_name].append(skill)
    return groups


def _plan_name(
    name: str, folders: list[Folder], tracked: list[Tracked], detached: list[Tracked], library: Library
) -> list[Step]:
    """Decide what becomes of each valid folder of one upstream name. This is where name collisions are settled."""
    free = [folder for folder in folders if folder.path != library.deleted.get(name)]
    steps = [_follow(skill, folder) for skill, folder in _pair(tracked, free) + _pair(detached, free)]
    if name in library.deleted:
        why = Problem("deleted", "info", remedies.IMPORT_AGAIN.after("It was deleted from the library."))
        taken = {step.entry.path for step in steps}
        return steps + [_untracked(folder, Outcome.IGNORED, why) for folder in folders if folder.path not in taken]
    if not steps:
        steps.append(_plan_newcomer(library.prefix + name, free.pop(0), library.holders))
    winners = [step.entry for step in steps]
    return steps + [_plan_repeated_name(folder, winners) for folder in free]


def _plan_newcomer(name: str, folder: Folder, holders: Mapping[str, str]) -> Step:
    """Plan the step for a folder that is to join the library as `name`."""
    if name in holders:
        message = remedies.FREE_NAME_OR_IMPORT_AS.after(f"The name {name} belongs to {holders[name]}.")
        step = _untracked(folder, Outcome.COLLISION, Problem(NAME_TAKEN, "error", message))
    elif len(name) > LONGEST_NAME:
        message = f"With the source's prefix, its name is over {LONGEST_NAME} characters. Shorten one of the two."
        return _untracked(folder, Outcome.INVALID, Problem("name_too_long", "error", message))
    else:
        step = _untracked(folder, Outcome.NEW)
    return step if name == folder.name else replace(step, entry=replace(step.entry, name=name))


def _pair(skills: list[Tracked], free: list[Folder]) -> list[tuple[Tracked, Folder]]:
    """Give each skill its best folder, and take that folder out of `free`."""
    pairs: dict[int, tuple[Tracked, Folder]] = {}
    for is_same in _SAME_SKILL:
        for skill in skills:
            folder = next((folder for folder in free if is_same(skill, folder)), None)
            if folder and skill.id not in pairs:
                free.remove(folder)
                pairs[skill.id] = (skill, folder)
    return list(pairs.values())


def _follow(skill: Tracked, folder: Folder) -> Step:
    """Plan the step for a skill and the folder that it follows. Recording then merges any patch with the change."""
    moved_from = skill.path if skill.path != folder.path else None
    if folder.digest:
        outcome = Outcome.UNCHANGED if folder.digest in (skill.pin, skill.patched_from) else Outcome.CHANGED
        standing = settle(skill.unpatched_pin, folder.digest, skill.pending, skill.rejected)
    else:
        outcome = Outcome.INVALID
        standing = withdraw(SkillState.INVALID, skill.pending)
    problems = folder.problems
    if standing.state == SkillState.BEHIND:
        problems += (REJECTED,)
    entry = Entry(skill.name, folder.path, outcome, folder.digest, moved_from, problems)
    return Step(entry, folder, skill, standing)


def _plan_repeated_name(folder: Folder, winners: list[Entry]) -> Step:
    """Plan the step for a folder whose name another folder of the same source has won."""
    twin = next((winner for winner in winners if winner.digest == folder.digest), None)
    if twin:
        why = Problem("identical_copy", "info", f"It is the same as {twin.path or 'the root'}.")
        return _untracked(folder, Outcome.IGNORED, why)
    message = remedies.RENAME_OR_IMPORT_AS.after(
        f"{winners[0].path or 'The root'} has the name {folder.name} too, and wins."
    )
    return _untracked(folder, Outcome.COLLISION, Problem("name_repeated", "error", message))


def _plan_missing(skills: list[Tracked], broken: dict[str, Folder], scan: Scan) -> list[Step]:
    """Plan the steps for skills with no valid folder. Each takes its folder out of `broken`, if it has one there."""
    in_place = {skill.id: broken.pop(skill.path) for skill in skills if skill.path in broken}
    # A skill that moved and broke in one push is broken, not gone.
    by_name = {folder.name: folder for folder in broken.values() if folder.name}
    nameless = {basename(folder.path): folder for folder in broken.values() if not folder.name}
    # A folder that has become a submodule or a symlink was not left out by the source's settings. It is gone.
    ignored = {folder.path for folder in scan.folders if folder.ignored and folder.problems[0].code not in _UNREACHABLE}
    steps = []
    for skill in skills:
        folder = (
            in_place.get(skill.id) or by_name.pop(skill.upstream_name, None) or nameless.pop(basename(skill.path), None)
        )
        if folder:
            broken.pop(folder.path, None)
            steps.append(_follow(skill, folder))
            continue
        state = SkillState.GONE if scan.scope.covers(skill.path) and skill.path not in ignored else SkillState.DETACHED
        entry = Entry(skill.name, skill.path, Outcome(state))
        steps.append(Step(entry, None, skill, withdraw(state, skill.pending)))
    return steps


def _plan_unreadable(folder: Folder) -> Step:
    """Plan the step for an unreadable folder that no skill follows.

    Repositories keep whole trees of SKILL.md symlinks for one agent or another. A faulty one is no failed import.
    """
    if not folder.is_linked:
        return _untracked(folder, Outcome.INVALID)
    message = f"Its SKILL.md is a symlink, and gives no valid skill. {folder.problems[0].message}"
    return _untracked(replace(folder, problems=()), Outcome.IGNORED, Problem("linked_manifest", "info", message))


def _untracked(folder: Folder, outcome: Outcome, *why: Problem) -> Step:
    """Plan the step for a folder that no skill follows."""
    return Step(Entry(folder.name, folder.path, outcome, folder.digest, None, why + folder.problems), folder)
