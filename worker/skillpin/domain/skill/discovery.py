"""Find the folders of a commit that are skills, and say why others that look like skills are passed over."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from skillpin.domain.common import remedies
from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.symlinks import BrokenLink, Links
from skillpin.domain.skill.tree import (
    FILE_MODES,
    FOLDER,
    SUBMODULE,
    SYMLINK,
    Node,
    Tree,
    ancestors,
    basename,
    is_within,
    join,
    parent,
)

MANIFEST = "SKILL.md"
_TEST_FOLDERS = {"test", "tests", "fixtures", "__fixtures__", "testdata"}
_PARTS_OF_A_SKILL = {"assets", "examples", "reference", "references", "scripts", "templates"}


@dataclass(frozen=True)
class Candidate:
    """A folder that looks like a skill. `ignored` says why it is not imported, if it is not."""

    path: str
    manifest: str
    """The name of its SKILL.md, in the letter case that it has."""
    ignored: Problem | None
    leaves_out: frozenset[str] = frozenset()
    """The folders below it that belong to other skills."""
    is_linked: bool = False
    """Whether its SKILL.md is a symlink."""


def manifest_among(paths: Iterable[str]) -> str | None:
    """Return SKILL.md if it is among the paths, or else the first other letter case of it."""
    return min((path for path in paths if path.isascii() and path.lower() == "skill.md"), default=None)


def discover(tree: Tree, scope: Scope, links: Links, followed: Container[str] = ()) -> list[Candidate]:
    """List the folders with a SKILL.md, and the submodules and symlinks behind which skills may be hiding.

    `followed` are the folders of skills in the library. A SKILL.md that appears above one does not end that.
    """
    manifests: dict[str, Node] = {}
    unfollowed = []
    for node in tree.leaves(scope.subpath):
        if node.mode != SUBMODULE and node.path[-8:].lower() == "skill.md" and manifest_among([basename(node.path)]):
            # Leaves come in byte order, so SKILL.md is met before any other letter case of it.
            manifests.setdefault(parent(node.path), node)
        elif node.mode not in FILE_MODES:
            unfollowed.append(node)
    aliases = {path: _why_alias(node, scope, links) for path, node in manifests.items() if node.mode == SYMLINK}
    skills = {path for path in manifests if not aliases.get(path)}
    reasons = {path: aliases.get(path) or _why_ignored(path, scope.subpath, skills) for path in manifests}
    nested_skills = frozenset(path for path, reason in reasons.items() if not reason and path != scope.subpath)
    candidates = []
    for path, node in manifests.items():
        reason = reasons[path]
        if path in followed and not aliases.get(path):
            reason = _why_ignored(path, scope.subpath, skills=())
        if not reason and not scope.covers(path):
            reason = Problem("excluded", "info", remedies.CHANGE_GLOBS.after("It is excluded."))
        leaves_out = nested_skills if path == scope.subpath else frozenset()
        candidates.append(Candidate(path, basename(node.path), reason, leaves_out, is_linked=node.mode == SYMLINK))
    return [*candidates, *_hiding_places(unfollowed, scope, links, skills)]


def _why_alias(manifest: Node, scope: Scope, links: Links) -> Problem | None:
    """Say so if a SKILL.md is only a symlink to the SKILL.md of another skill that the source covers."""
    target = _target(manifest, links)
    if not target or not manifest_among([basename(target.path)]):
        return None
    original = parent(target.path)
    if original == parent(manifest.path) or not scope.covers(original):
        return None
    return Problem("alias", "info", f"Its SKILL.md is a symlink to {target.path}, which is imported from there.")


def _hiding_places(nodes: list[Node], scope: Scope, links: Links, skills: Container[str]) -> Iterator[Candidate]:
    """Yield the submodules, and the symlinks to skills beyond the subpath, that are no part of any skill."""
    for node in nodes:
        in_a_skill = any(folder in skills for folder in (*ancestors(node.path), ""))
        if in_a_skill or not scope.covers(node.path) or _why_ignored(node.path, scope.subpath, skills):
            continue
        if node.mode == SUBMODULE:
            message = f"{node.path} is a submodule, which is not fetched. For its skills, connect its own repository."
            yield Candidate(node.path, MANIFEST, Problem.warning("submodule", message))
            continue
        target = _target(node, links) if scope.subpath else None
        if not target or target.mode != FOLDER or is_within(target.path, scope.subpath):
            continue
        if links.tree.get(join(target.path, MANIFEST)):
            cause = f"{node.path} is a symlink to the skill in {target.path}, outside the subpath."
            message = remedies.CONNECT_SUBPATH.after(cause)
            yield Candidate(node.path, MANIFEST, Problem.warning("linked_folder", message))


def _target(link: Node, links: Links) -> Node | None:
    try:
        return links.follow(link)
    except BrokenLink:
        return None


def _why_ignored(path: str, subpath: str, skills: Container[str]) -> Problem | None:
    """Say why a SKILL.md is no skill, if it lies among installed packages, test material or another skill's files."""
    for above in ancestors(path):
        if len(above) <= len(subpath):
            break
        name = basename(above)
        if name == "node_modules":
            code = "in_node_modules"
            what = "installed packages"
        elif name in _TEST_FOLDERS and basename(parent(above)) != "skills":
            code = "in_test_folder"
            what = "test material"
        elif name in _PARTS_OF_A_SKILL and parent(above) in skills:
            code = "part_of_skill"
            what = "files of another skill"
        else:
            continue
        return Problem(code, "info", remedies.CONNECT_SUBPATH.after(f"{above} holds {what}."))
    return None
