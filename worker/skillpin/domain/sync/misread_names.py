"""Recognize the skills that are stored under an upstream name which an earlier release misread.

Version 0.1.0 read `name: a # short` as `a-short`, and `pdf-合并` as `pdf`. Such a skill keeps its name in the
library. Only its upstream name is corrected, so that the folder is not taken for a new skill and the old one for gone.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from skillpin.domain.sync.folders import Folder, Scan
from skillpin.domain.sync.plan import Tracked


def correct_skills(skills: Sequence[Tracked], scan: Scan) -> list[Tracked]:
    """Give each skill that is stored under a misread name the name that its folder is read as now."""
    by_former_name = defaultdict(list)
    for folder in scan.folders:
        if folder.former_name:
            by_former_name[folder.former_name].append(folder)
    corrected = []
    for skill in skills:
        own = _own_folder(skill, by_former_name.get(skill.upstream_name, ()))
        if own and own.name:
            skill = skill._replace(upstream_name=own.name, misread=True)
        corrected.append(skill)
    return corrected


def _own_folder(skill: Tracked, folders: Sequence[Folder]) -> Folder | None:
    """Find a skill's folder by its path, or else by its content. The misread name alone may fit several skills."""
    in_place = (folder for folder in folders if folder.path == skill.path)
    moved = (folder for folder in folders if folder.digest == (skill.upstream or skill.pin))
    return next(in_place, None) or next(moved, None)


def correct_deletions(deleted: Mapping[str, str], skills: Sequence[Tracked], scan: Scan) -> dict[str, str]:
    """Keep a skill that was deleted under a misread name out of the library, unless it was imported again since."""
    followed_paths = {skill.path for skill in skills}
    corrected = dict(deleted)
    for folder in scan.folders:
        if folder.name and folder.former_name and deleted.get(folder.former_name) == folder.path:
            corrected.pop(folder.former_name)
            if folder.path not in followed_paths:
                corrected[folder.name] = folder.path
    return corrected
