"""Follow symlinks inside one commit."""

from collections.abc import Iterator
from functools import cached_property

from skillpin.domain.skill.tree import FOLDER, SYMLINK, Node, Snapshot, Tree, join, parent

_MOST_HOPS = 40
# Forty targets of `a/../a/..` would otherwise cost each link 65,000 steps.
_MOST_STEPS = 128
_LONGEST_TARGET = 4096


class BrokenLink(Exception):
    """The message says how, as the end of a sentence about the link."""


class Links:
    """Reads the whole repository's paths and links, in one batch, and only once a skill has a link."""

    def __init__(self, snapshot: Snapshot, whole_tree: Tree | None) -> None:
        self._snapshot = snapshot
        self._given = whole_tree
        self._resolved: dict[str, Node | str] = {}

    @cached_property
    def _tree(self) -> Tree:
        return self._given or Tree(self._snapshot.nodes(""))

    @cached_property
    def _targets(self) -> dict[str, str]:
        oids = {node.oid for node in self._tree.leaves("") if node.mode == SYMLINK}
        sizes = self._snapshot.sizes(oids)
        contents = self._snapshot.read([oid for oid in oids if sizes[oid] <= _LONGEST_TARGET])
        return {oid: data.decode(errors="surrogateescape") for oid, data in contents}

    def leaves(self, folder: str) -> Iterator[Node]:
        return self._tree.leaves(folder)

    def follow(self, link: Node) -> Node:
        """The file, folder or submodule at the end of `link`."""
        if link.path not in self._resolved:
            try:
                self._resolved[link.path] = self._walk(link)
            except BrokenLink as broken:
                self._resolved[link.path] = str(broken)
        found = self._resolved[link.path]
        if isinstance(found, str):
            raise BrokenLink(found)
        return found

    def _walk(self, link: Node) -> Node:
        here, steps, hops = parent(link.path), self._steps(link), 1
        planned = len(steps)
        while steps:
            if planned > _MOST_STEPS:
                raise BrokenLink(f"loops, or leads through more than {_MOST_STEPS} folders")
            step = steps.pop()
            if step == ".." and not here:
                raise BrokenLink("leaves the repository")
            node = self._at(parent(here) if step == ".." else join(here, step))
            if node.mode == SYMLINK:
                if (hops := hops + 1) > _MOST_HOPS:
                    raise BrokenLink("loops")
                steps += (more := self._steps(node))
                planned += len(more)
            elif node.mode != FOLDER and steps:
                raise BrokenLink("points at nothing")
            else:
                here = node.path
        return self._at(here)

    def _at(self, path: str) -> Node:
        if not (node := self._tree.get(path)):
            raise BrokenLink("points at nothing")
        return node

    def _steps(self, link: Node) -> list[str]:
        """The parts of the link's target, last first."""
        if not (target := self._targets.get(link.oid)):
            raise BrokenLink("points at nothing")
        if target.startswith("/"):
            raise BrokenLink("leaves the repository")
        return [step for step in reversed(target.split("/")) if step not in ("", ".")]
