"""Which folders are skills, and which are passed over."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from skillpin.domain.common import remedies
from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import FILE_MODES, Tree, ancestors, basename, parent

MANIFEST = "SKILL.md"
_TEST_FOLDERS = {"test", "tests", "fixtures", "__fixtures__", "testdata"}
_PARTS_OF_A_SKILL = {"assets", "examples", "reference", "references", "scripts", "templates"}


@dataclass(frozen=True)
class Candidate:
    path: str
    manifest: str
    """The name of its SKILL.md, in the letter case that it has."""
    ignored: Problem | None
    leaves_out: frozenset[str] = frozenset()
    """Folders below it that belong to other skills."""


def manifest_among(paths: Iterable[str]) -> str | None:
    """SKILL.md, or else the first other letter case of it."""
    return min((path for path in paths if path.isascii() and path.lower() == "skill.md"), default=None)


def discover(tree: Tree, scope: Scope) -> list[Candidate]:
    manifests: dict[str, str] = {}
    for node in tree.leaves(scope.subpath):
        # Leaves come in byte order, so SKILL.md is met before any other letter case of it.
        if node.mode in FILE_MODES and node.path[-8:].lower() == "skill.md":
            folder, _, name = node.path.rpartition("/")
            if manifest_among([name]):
                manifests.setdefault(folder, name)
    reasons = {path: _why_ignored(path, scope.subpath, manifests) for path in manifests}
    others = frozenset(path for path, reason in reasons.items() if not reason and path != scope.subpath)
    excluded = Problem("excluded", "info", remedies.CHANGE_GLOBS.after("It is excluded."))
    return [
        Candidate(
            path,
            manifest,
            ignored=reasons[path] or (None if scope.covers(path) else excluded),
            leaves_out=others if path == scope.subpath else frozenset(),
        )
        for path, manifest in manifests.items()
    ]


def _why_ignored(path: str, subpath: str, skills: Container[str]) -> Problem | None:
    for above in ancestors(path):
        if len(above) <= len(subpath):
            break
        name = basename(above)
        if name == "node_modules":
            code, what = "in_node_modules", "installed packages"
        elif name in _TEST_FOLDERS and basename(parent(above)) != "skills":
            code, what = "in_test_folder", "test material"
        elif name in _PARTS_OF_A_SKILL and parent(above) in skills:
            code, what = "part_of_skill", "files of another skill"
        else:
            continue
        return Problem(code, "info", remedies.CONNECT_SUBPATH.after(f"{above} holds {what}."))
    return None
