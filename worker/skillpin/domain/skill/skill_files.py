"""Collect the files that make up one skill, from paths alone and with symlinks resolved."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.skill.discovery import Candidate
from skillpin.domain.skill.symlinks import BrokenLink, Links
from skillpin.domain.skill.tree import FOLDER, SUBMODULE, SYMLINK, Node, Tree, ancestors, is_within, join, relative

# Control characters, a backslash, undecodable bytes, and `.`, `..`, `.git` or nothing as a part.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\udc80-\udcff]|(?:^|/)(?:\.{0,2}|\.git)(?:/|$)", re.IGNORECASE)
_MAX_LINK_DEPTH = 40
# Links can multiply a few folders into millions of paths. Counting stops this far past the limit.
_COUNTED_PAST_LIMIT = 10_000


@dataclass
class Members:
    """The files of one skill, and what was noticed while collecting them."""

    files: list[Node] = field(default_factory=list)
    """Their paths start at the skill's folder."""
    warnings: list[Problem] = field(default_factory=list)
    has_links: bool = False
    visited: int = 0
    uncounted: bool = False
    """Whether collecting stopped early, because the skill holds far more than is allowed."""


def gather(candidate: Candidate, tree: Tree, links: Links, most_files: int) -> Members:
    """Collect a skill's files. A symlink is replaced by the files that it leads to."""
    walk = _Walk(links, budget=most_files + _COUNTED_PAST_LIMIT)
    leaves: Iterable[Node] = tree.leaves(candidate.path)
    if candidate.leaves_out:
        leaves = (node for node in leaves if candidate.leaves_out.isdisjoint(ancestors(node.path)))
    walk.add_folder(leaves, candidate.path, "", ())
    return walk.members


def check_paths(folder: str, files: list[Node]) -> None:
    """Refuse paths that could not be written to disk as they are, and only inside the skill."""
    paths = [file.path for file in files]
    for path in filter(_UNSAFE.search, [folder, *paths] if folder else paths):
        raise Invalid(
            "unsafe_path",
            f"The path {path!r} has a .. or .git part, a backslash, a control character "
            "or bytes that are not UTF-8. Rename it.",
        )
    taken = {folder for path in paths for folder in ancestors(path)}
    for path in paths:
        if path in taken:
            raise Invalid("unsafe_path", f"The commit holds the path {path!r} twice. Keep one.")
        taken.add(path)


class _Walk:
    def __init__(self, links: Links, budget: int) -> None:
        self.members = Members()
        self._links = links
        self._budget = budget

    def add_folder(self, leaves: Iterable[Node], folder: str, under: str, via: tuple[str, ...]) -> None:
        """Add the `leaves` of `folder`, which the skill sees at `under` through the links `via`."""
        for node in leaves:
            path = join(under, relative(node.path, folder))
            installed = "node_modules" in path and "node_modules" in path.split("/")
            # A skill's own node_modules is passed once; only through links can it be met without end.
            if via or not installed:
                self.members.visited += 1
            if self.members.visited > self._budget:
                self.members.uncounted = True
                return
            if not installed:
                self._add(node, path, via)

    def _add(self, node: Node, path: str, via: tuple[str, ...]) -> None:
        if node.mode == SYMLINK:
            self.members.has_links = True
            try:
                self._add_link(node, path, (*via, node.path))
            except BrokenLink as broken:
                message = f"The symlink {path} {broken}, so it is left out. Mend or remove it."
                self.members.warnings.append(Problem.warning("broken_symlink", message))
        elif node.mode == SUBMODULE:
            message = f"{path} is a submodule, so it is left out. Commit its files to the repository."
            self.members.warnings.append(Problem.warning("submodule", message))
        else:
            self.members.files.append(Node(path, node.mode, node.oid))

    def _add_link(self, link: Node, path: str, via: tuple[str, ...]) -> None:
        target = self._links.follow(link)
        if target.mode != FOLDER:
            self._add(target, path, via)
        elif len(via) > _MAX_LINK_DEPTH or any(is_within(earlier, target.path) for earlier in via):
            raise BrokenLink("loops")
        else:
            self.add_folder(self._links.leaves(target.path), target.path, path, via)
