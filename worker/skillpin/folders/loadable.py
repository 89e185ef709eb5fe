"""Give a pinned skill the form that coding agents load, and say where they will still not read it as it is meant."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid
from skillpin.domain.outlets.delivery import ServedSkill, writable_files
from skillpin.domain.outlets.rendition import render_manifest
from skillpin.domain.skill.discovery import MANIFEST, manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, read_frontmatter
from skillpin.domain.skill.portability import writable_path
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import ancestors


def loadable_files(skill: ServedSkill, contents: Mapping[str, bytes]) -> tuple[list[File], dict[str, bytes]]:
    """Return the files to write for a skill, and their contents by SHA-256.

    SKILL.md gets that very name, UTF-8, strict frontmatter and the folder's name, if it lacks any of them.
    """
    files = writable_files(skill.files)
    manifest_path = manifest_among(file.path for file in files)
    pinned = next(file for file in files if file.path == manifest_path)
    name_is_taken = any(MANIFEST in ancestors(file.path) for file in files)
    frontmatter = _frontmatter_within_limits(contents[pinned.sha256])
    if name_is_taken or not frontmatter:
        return files, dict(contents)
    data = render_manifest(skill.name, pinned, contents[pinned.sha256], frontmatter).files[0].content
    loadable = File(MANIFEST, pinned.mode, hashlib.sha256(data).hexdigest(), len(data))
    return [loadable if file == pinned else file for file in files], {**contents, loadable.sha256: data}


def _frontmatter_within_limits(manifest: bytes) -> Frontmatter | None:
    """Read the frontmatter, unless it is past the default limits. The server may have higher ones."""
    try:
        return read_frontmatter(manifest, Limits())
    except Invalid:
        return None


def loading_warnings(name: str, pinned_files: Sequence[File]) -> Iterator[str]:
    """Yield what a person should know of a skill that was just written."""
    if name == "synced":
        yield "Claude Code loads no skill from a folder named synced. Import it under another name."
    for file in pinned_files:
        path = writable_path(file.path)
        if path != file.path:
            yield f"{name}: a path is too long for a disk, so its file was written as {path}."
        if path.endswith(f"/{MANIFEST}") and "/." not in f"/{path}":
            yield f"Codex and Cursor load {name}/{path} as a skill of its own."
