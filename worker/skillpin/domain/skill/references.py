"""Find the files that a skill's Markdown points at but that lie outside the skill, and so are not delivered with it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.tree import FOLDER, Tree, ancestors, join, parent

_MAX_REFERENCES_PER_FILE = 200
_MAX_PATH_WARNINGS = 10
_LINK_UPWARDS = re.compile(r"\](?:\(|:) ?<?((?:[\w.-]{1,255}/){0,32}\.\./[^\s()<>#]{0,1024})")
_CODE_SPAN = re.compile(r"`[^`]*`")
# A relative path with a slash, which may begin at a variable that stands for the plugin's or the skill's folder.
_PATH = re.compile(
    r"(?<![\w./:~$@}>-])(?P<variable>(?:\$\{?CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR)\}?|\{baseDir\})\"?/)?"
    r"(?P<path>(?(variable)|(?=[\w.-]++/))[\w./-]{1,1024}+)"
)


class Reference(NamedTuple):
    """A path that one of the skill's files names."""

    file: str
    line: int
    target: str
    is_link: bool = False
    """Whether it is a Markdown link that leads out of the skill."""
    from_plugin_root: bool = False


class OutsideReference(NamedTuple):
    """A reference to something that the skill does not hold."""

    reference: Reference
    sibling: str | None = None
    """The folder beside the skill's own that holds the target. If it is delivered too, the reference works."""


def find_references(path: str, data: bytes) -> list[Reference]:
    """Return the first reference to each path that a Markdown file names."""
    if not path.lower().endswith(".md") or b"/" not in data:
        return []
    first_references: dict[str, Reference] = {}
    for reference in _references_in(path, decode(data).text):
        known = first_references.get(reference.target)
        if not known or (reference.is_link and not known.is_link):
            first_references[reference.target] = reference
        if len(first_references) == _MAX_REFERENCES_PER_FILE:
            break
    return list(first_references.values())


def _references_in(path: str, text: str) -> Iterator[Reference]:
    in_code_block = False
    for number, line in enumerate(text.split("\n"), start=1):
        if line.lstrip().startswith(("```", "~~~")):
            in_code_block = not in_code_block
        if "/" not in line:
            continue
        if "../" in line and not in_code_block:
            for target in _LINK_UPWARDS.findall(_CODE_SPAN.sub("", line)):
                if _resolve(parent(path), target).split("/")[0] == "..":
                    yield Reference(path, number, target, is_link=True)
            line = _LINK_UPWARDS.sub("", line)
        for match in _PATH.finditer(line):
            target = re.sub(r"(?<=\w)\.$", "", match["path"])  # The full stop of a sentence.
            yield Reference(path, number, target, from_plugin_root="PLUGIN" in (match["variable"] or ""))


def not_in_skill(references: Iterable[Reference], own_paths: Container[str]) -> list[Reference]:
    """Keep the references that lead to none of the skill's own files, read from their file or from the skill's top."""
    unresolved = []
    for reference in references:
        readings = [_resolve(start, reference.target) for start in ("", parent(reference.file))]
        if reference.is_link or not any(path == "." or path in own_paths for path in readings):
            unresolved.append(reference)
    return unresolved


def outside_references(
    references: Iterable[Reference], folder: str, own_paths: Container[str], repository: Tree
) -> tuple[OutsideReference, ...]:
    """Keep the links that leave the skill in `folder`, and the other paths that the repository has elsewhere."""
    outside = []
    for reference in sorted(references):
        location = _locate(reference, folder, repository)
        if location is None:
            if reference.is_link:
                outside.append(OutsideReference(reference))
        elif reference.is_link or location.removeprefix(f"{folder}/") not in own_paths:
            outside.append(OutsideReference(reference, _sibling(reference, folder, location)))
    return tuple(outside)


def _locate(reference: Reference, folder: str, repository: Tree) -> str | None:
    """Return the path in the repository that a reference means, or None if the repository has no such thing."""
    leads_upwards = ".." in reference.target.split("/")
    if leads_upwards and not reference.from_plugin_root:
        starts = [join(folder, parent(reference.file)), folder]
    else:
        starts = [*ancestors(folder), ""]
    for start in starts:
        node = repository.get(_resolve(start, reference.target))
        # A bare `docs/` is as likely a folder of the user's project, so only a file counts.
        if node and (node.mode != FOLDER or leads_upwards or reference.from_plugin_root):
            return node.path
    return None


def _sibling(reference: Reference, folder: str, location: str) -> str | None:
    """Return the folder beside the skill's own into which a reference of the form `../NAME/...` leads."""
    for start in (parent(reference.file), ""):
        first, _, rest = _resolve(start, reference.target).partition("/")
        if first == ".." and not reference.from_plugin_root and join(parent(folder), rest) == location:
            return join(parent(folder), rest.partition("/")[0])
    return None


def reference_warnings(references: Iterable[OutsideReference], names: Mapping[str, str]) -> list[Problem]:
    """Warn of the references that break on delivery. `names` holds the library's name of each imported folder."""
    links = defaultdict(list)
    paths = []
    for reference, sibling in references:
        if sibling and names.get(sibling) == posixpath.basename(sibling):
            continue
        if reference.is_link:
            links[reference.file].append(reference)
        else:
            paths.append(reference)
    warnings = []
    for first, *others in links.values():
        more = f" and {len(others)} more" if others else ""
        message = f"{first.file} links to {first.target}{more}, outside the skill. Copy or symlink what it needs."
        warnings.append(Problem.warning("link_leaves_skill", message, first.line))
    for reference in islice(paths, _MAX_PATH_WARNINGS):
        message = (
            f"{reference.file} names {reference.target}, which the repository has outside the skill, "
            "so it is not delivered. Copy or symlink it into the skill."
        )
        warnings.append(Problem.warning("path_outside_skill", message, reference.line))
    return warnings


def _resolve(start: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(start, target))
