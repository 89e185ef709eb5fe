"""Read skills from working folders, for development. Nobody has reviewed them."""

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

_IGNORED_FOLDERS = {".git", "node_modules", "__pycache__"}


def read_folders(
    *patterns: str | Path, root: str = DEFAULT_ROOT, code_execution: bool = True, script_runners: Sequence[str] = ()
) -> SkillSet:
    """Read the skills whose folders, or whose SKILL.md files, these globs match. Every file is read at once."""
    contents: dict[str, bytes] = {}
    skills: dict[str, ServedSkill] = {}
    for folder in sorted({folder for pattern in patterns for folder in _matching_folders(pattern)}):
        skill = _read_skill(folder, contents)
        first = skills.setdefault(skill.name, skill)
        if first is not skill:
            raise Refusal("name_taken", f"{first.origin.path} and {folder} are both named {skill.name}. Rename one.")
    served = ServedSet([skills[name] for name in sorted(skills)], None, None, code_execution, script_runners)
    return SkillSet(served, lambda _skill, _hashes: contents, root, other_encodings(contents))


def _matching_folders(pattern: str | Path) -> list[Path]:
    """Return the skills' folders that a glob matches."""
    found = [Path(path) for path in glob.glob(os.path.expanduser(pattern), recursive=True)]
    folders = [path.parent if manifest_among([path.name]) else path for path in found]
    skills = [folder.resolve() for folder in folders if folder.is_dir() and manifest_among(os.listdir(folder))]
    if skills:
        return skills
    raise Refusal("no_skills", f"{pattern} matches no folder with a SKILL.md. Give a glob such as skills/*.")


def _read_skill(folder: Path, contents: dict[str, bytes]) -> ServedSkill:
    """Read and validate one skill, and add the contents of its files to `contents`."""
    from skillpin.domain.skill.manifest import read_manifest  # It loads PyYAML.

    limits = Limits()
    files = _read_files(folder, contents, limits.max_large_skill_files)
    try:
        check_paths("", [Node(file.path, file.mode, "") for file in files])
    except Invalid as invalid:
        raise Refusal("invalid_skill", f"{folder}: {invalid}") from None
    manifest_path = manifest_among(file.path for file in files) or "SKILL.md"
    data = next((contents[file.sha256] for file in files if file.path == manifest_path), b"")
    manifest = read_manifest(data, folder.name, folder.name, limits)
    if not manifest.name or any(problem.severity == "error" for problem in manifest.problems):
        problem = manifest.problems[0]
        raise Refusal("invalid_skill", f"{folder / manifest_path}, line {problem.line or 1}: {problem.message}")
    return ServedSkill(manifest.name, digest_of(files), Origin(path=str(folder)), sorted(files), manifest.description)


def _read_files(folder: Path, contents: dict[str, bytes], max_files: int) -> list[File]:
    files = []
    for path in _walk(folder, ()):
        data = path.read_bytes()
        sha256 = hashlib.sha256(data).hexdigest()
        mode = EXECUTABLE if path.stat().st_mode & stat.S_IXUSR else REGULAR
        files.append(File(path.relative_to(folder).as_posix(), mode, sha256, len(data)))
        contents[sha256] = data
        if len(files) > max_files:
            raise Refusal("too_large", f"{folder} holds more than {max_files:,} files. Move out what it does not need.")
    return files


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Yield the files below a folder. Symlinks are followed, as a sync does, unless they dangle or loop."""
    above = (*above, folder.resolve())
    for path in folder.iterdir():
        if path.name in _IGNORED_FOLDERS:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in above):
            yield from _walk(path, above)
