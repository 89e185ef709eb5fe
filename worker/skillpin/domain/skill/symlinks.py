"""Follow symlinks inside one commit."""

from collections.abc import Iterator
from functools import cached_property

from skillpin.domain.skill.tree import FOLDER, SYMLINK, Node, Snapshot, Tree, join, parent

_MAX_LINKS = 40
# Forty targets of `a/../a/..` would otherwise cost each link 65,000 steps.
_MAX_STEPS = 128
_MAX_TARGET_BYTES = 4096


class BrokenLink(Exception):
    """Raised for a symlink that cannot be followed. The message ends a sentence that begins with the link."""


class Links:
    """Resolves symlinks. It reads the whole repository's paths and links in one batch, once a skill has a link."""

    def __init__(self, snapshot: Snapshot, whole_tree: Tree | None) -> None:
        self._snapshot = snapshot
        self._whole_tree = whole_tree
        self._resolved: dict[str, Node | str] = {}

    @cached_property
    def tree(self) -> Tree:
        """Return the paths of the whole repository, whatever the source's subpath."""
        return self._whole_tree or Tree(self._snapshot.nodes(""))

    @cached_property
    def _targets(self) -> dict[str, str]:
        oids = {node.oid for node in self.tree.leaves("") if node.mode == SYMLINK}
        sizes = self._snapshot.sizes(oids)
        contents = self._snapshot.read([oid for oid in oids if sizes[oid] <= _MAX_TARGET_BYTES])
        return {oid: data.decode(errors="surrogateescape") for oid, data in contents}

    def leaves(self, folder: str) -> Iterator[Node]:
        """Yield the files, symlinks and submodules below any folder of the repository."""
        return self.tree.leaves(folder)

    def follow(self, link: Node) -> Node:
        """Return the file, folder or submodule at the end of `link`."""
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
        """Resolve a link one part of its target at a time, as the operating system would."""
        position = parent(link.path)
        steps = self._steps(link)
        step_count = len(steps)
        link_count = 1
        while steps:
            if step_count > _MAX_STEPS:
                raise BrokenLink(f"loops, or leads through more than {_MAX_STEPS} folders")
            step = steps.pop()
            if step == ".." and not position:
                raise BrokenLink("leaves the repository")
            node = self._at(parent(position) if step == ".." else join(position, step))
            if node.mode == SYMLINK:
                link_count += 1
                if link_count > _MAX_LINKS:
                    raise BrokenLink("loops")
                further_steps = self._steps(node)
                steps += further_steps
                step_count += len(further_steps)
            elif node.mode != FOLDER and steps:
                raise BrokenLink("points at nothing")
            else:
                position = node.path
        return self._at(position)

    def _at(self, path: str) -> Node:
        node = self.tree.get(path)
        if not node:
            raise BrokenLink("points at nothing")
        return node

    def _steps(self, link: Node) -> list[str]:
        """Return the parts of the link's target as a stack, with the first part on top."""
        target = self._targets.get(link.oid)
        if not target:
            raise BrokenLink("points at nothing")
        if target.startswith("/"):
            raise BrokenLink("leaves the repository")
        return [step for step in reversed(target.split("/")) if step not in ("", ".")]
