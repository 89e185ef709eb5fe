"""Skills from working folders, for development. Nobody has reviewed them."""

import glob
import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillpin.client.skill_set import DEFAULT_ROOT, SkillSet
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid
from skillpin.domain.outlets.delivery import Origin, ServedSet, ServedSkill, other_encodings
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import EXECUTABLE, REGULAR, File, digest_of
from skillpin.domain.skill.skill_files import check_paths
from skillpin.domain.skill.tree import Node
from skillpin.errors import Refusal

_PASSED_OVER = {".git", "node_modules", "__pycache__"}


def read_folders(
    *patterns: str | Path, root: str = DEFAULT_ROOT, code_execution: bool = True, script_runners: Sequence[str] = ()
) -> SkillSet:
    """The skills whose folders, or whose SKILL.md files, these globs match. They are read now, and whole."""
    contents: dict[str, bytes] = {}
    skills: dict[str, ServedSkill] = {}
    for folder in sorted({folder for pattern in patterns for folder in _matches(pattern)}):
        skill = _read(folder, contents)
        if (first := skills.setdefault(skill.name, skill)) is not skill:
            raise Refusal("name_taken", f"{first.origin.path} and {folder} are both named {skill.name}. Rename one.")
    served = ServedSet([skills[name] for name in sorted(skills)], None, None, code_execution, script_runners)
    return SkillSet(served, lambda _skill, _hashes: contents, root, other_encodings(contents))


def _matches(pattern: str | Path) -> list[Path]:
    found = [Path(path) for path in glob.glob(os.path.expanduser(pattern), recursive=True)]
    folders = [path.parent if manifest_among([path.name]) else path for path in found]
    if skills := [folder.resolve() for folder in folders if folder.is_dir() and manifest_among(os.listdir(folder))]:
        return skills
    raise Refusal("no_skills", f"{pattern} matches no folder with a SKILL.md. Give a glob such as skills/*.")


def _read(folder: Path, contents: dict[str, bytes]) -> ServedSkill:
    from skillpin.domain.skill.manifest import read_manifest  # It loads PyYAML.

    files, limits = [], Limits()
    for path in _walk(folder, ()):
        data, mode = path.read_bytes(), EXECUTABLE if path.stat().st_mode & stat.S_IXUSR else REGULAR
        files.append(File(path.relative_to(folder).as_posix(), mode, hashlib.sha256(data).hexdigest(), len(data)))
        contents[files[-1].sha256] = data
        if len(files) > limits.max_large_skill_files:
            message = (
                f"{folder} holds more than {limits.max_large_skill_files:,} files. Move out what it does not need."
            )
            raise Refusal("too_large", message)
    try:
        check_paths("", [Node(file.path, file.mode, "") for file in files])
    except Invalid as invalid:
        raise Refusal("invalid_skill", f"{folder}: {invalid}") from None
    name = manifest_among(file.path for file in files)
    data = next((contents[file.sha256] for file in files if file.path == name), b"")
    manifest = read_manifest(data, folder.name, folder.name, limits)
    if not manifest.name or (manifest.problems[:1] and manifest.problems[0].severity == "error"):
        problem = manifest.problems[0]
        raise Refusal("invalid_skill", f"{folder / (name or 'SKILL.md')}, line {problem.line or 1}: {problem.message}")
    return ServedSkill(manifest.name, digest_of(files), Origin(path=str(folder)), sorted(files), manifest.description)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed, as a sync does, unless they dangle or loop."""
    above = (*above, folder.resolve())
    for path in folder.iterdir():
        if path.name in _PASSED_OVER:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in above):
            yield from _walk(path, above)
