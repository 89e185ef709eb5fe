"""Write the prompt index and its page of descriptions. This module loads none of the server's libraries."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.outlets.categories import DEFAULT_CATEGORIES, Category, Listed, group, parse_categories
from skillpin.domain.outlets.markers import inject
from skillpin.domain.outlets.prompt_index import DESCRIPTIONS_FILE, listed, render_descriptions, render_index
from skillpin.domain.skill.discovery import manifest_among
from skillpin.errors import Refusal, UsageError


@dataclass(frozen=True)
class Group:
    """A category of the index, with the names of its skills."""

    title: str
    skills: list[str]


@dataclass(frozen=True)
class PromptIndex:
    """The text of the index, its categories and the files that writing it changed."""

    index: str
    categories: list[Group]
    written: list[str]
    """The files that changed."""


def listed_in(folder: Path, origins: Mapping[str, str | None]) -> list[Listed]:
    """Read the skills in `folder`. `origins` maps each skill's name to its path in its repository."""
    skills = []
    for name, origin in origins.items():
        with suppress(OSError):
            manifest = manifest_among(os.listdir(folder / name))
            if manifest:
                skills.append(listed(name, (folder / name / manifest).read_bytes(), origin, Limits()))
    return skills


def write_index(
    skills: Sequence[Listed], folder: Path | None, prompts: Sequence[Path] = (), categories: Path | None = None
) -> PromptIndex:
    """Keep the index in each of `prompts`, and the descriptions in `folder`, which holds the skills.

    With no `folder` the descriptions go beside the first prompt. Broken markers in one file leave all as they were.
    """
    groups = group(skills, _read_categories(categories))
    page = _descriptions_path(folder, prompts)
    index = render_index(groups, str(folder) if folder else None, str(page) if page else None)
    documents = {page: render_descriptions(groups).encode()} if page else {}
    for prompt in prompts:
        if prompt.name == DESCRIPTIONS_FILE:
            raise UsageError(f"{DESCRIPTIONS_FILE} is for the descriptions. Inject the index into another file.")
        with _errors_naming(prompt):
            documents[prompt] = inject(_read_if_present(prompt), index)
    written = [str(path) for path, document in documents.items() if _write_if_changed(path, document)]
    named_groups = [Group(title, [skill.name for skill in members]) for title, members in groups.items()]
    return PromptIndex(index, named_groups, written)


def _descriptions_path(folder: Path | None, prompts: Sequence[Path]) -> Path | None:
    if folder:
        return folder / DESCRIPTIONS_FILE
    return prompts[0].parent / DESCRIPTIONS_FILE if prompts else None


def _read_categories(file: Path | None) -> Sequence[Category]:
    if not file:
        return DEFAULT_CATEGORIES
    with _errors_naming(file):
        return parse_categories(decode(file.read_bytes()).text)


def _read_if_present(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _write_if_changed(path: Path, document: bytes) -> bool:
    """Write the file unless it is up to date, and return whether it was written.

    An agent may read the file at any moment, so it is replaced whole. A link stays a link.
    """
    with _errors_naming(path):
        if _read_if_present(path) == document:
            return False
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}.skillpin")
        try:
            _replace(target, draft, document)
        finally:
            with suppress(OSError):
                draft.unlink()
    return True


def _replace(target: Path, draft: Path, document: bytes) -> None:
    # Renaming would part a file from its other names, and cannot replace one that is mounted into a container.
    if target.exists() and (target.stat().st_nlink > 1 or target.stat().st_dev != target.parent.stat().st_dev):
        target.write_bytes(document)
        return
    draft.write_bytes(document)
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Turn an error inside the block into a refusal that names `path`."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{path}: {refusal.message}") from None
    except OSError as error:
        raise Refusal("os_error", f"{path}: {error.strerror or error}. Check the path and its permissions.") from None
