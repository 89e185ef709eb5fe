"""Scan one commit for skills, and validate each. A scan is complete, or it fails as a whole."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.common.text import storable
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.skill.discovery import MANIFEST, Candidate, discover
from skillpin.domain.skill.manifest import Manifest, read_manifest
from skillpin.domain.skill.portability import check_content, check_lengths, check_names
from skillpin.domain.skill.references import (
    OutsideReference,
    Reference,
    find_references,
    not_in_skill,
    outside_references,
)
from skillpin.domain.skill.revision import File, digest_of
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.skill_files import Members, check_paths, gather
from skillpin.domain.skill.symlinks import Links
from skillpin.domain.skill.tree import (
    FOLDER,
    SUBMODULE,
    SYMLINK,
    UNMEASURED,
    Node,
    Snapshot,
    Tree,
    ancestors,
    basename,
    join,
)
from skillpin.domain.sync.folders import Content, Folder, Scan
from skillpin.errors import SyncFailure

SCANNER_VERSION = 3
"""Raise it with any change to what a scan finds: every source is then scanned afresh."""
_MAX_PROBLEMS = 25


@dataclass(frozen=True)
class Rules:
    """Everything besides the commit that shapes a scan."""

    scope: Scope
    limits: Limits
    allow_large: bool
    repository: str
    """The repository's own name, which serves a skill at its root."""

    @property
    def fingerprint(self) -> str:
        """Return a hash of the rules. A source is scanned afresh when it changes."""
        return hashlib.sha256(ascii((SCANNER_VERSION, self)).encode()).hexdigest()

    @property
    def most_files(self) -> int:
        """Return the most files that one skill of this source may hold."""
        return self.limits.max_large_skill_files if self.allow_large else self.limits.max_skill_files

    @property
    def most_bytes(self) -> int:
        """Return the most bytes that one skill of this source may hold."""
        return self.limits.max_large_skill_bytes if self.allow_large else self.limits.max_skill_bytes


@dataclass
class _Draft:
    """A folder on its way through the scan."""

    candidate: Candidate
    tree_id: str
    members: Members
    manifest_file: Node | None
    error: Problem | None = None
    manifest: Manifest | None = None
    warnings: list[Problem] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    @property
    def wanted(self) -> list[Node]:
        """Return the files to read. Of an invalid skill that is only SKILL.md, to learn its name."""
        if not self.error:
            return self.members.files
        return [self.manifest_file] if self.manifest_file else []


def scan(snapshot: Snapshot, rules: Rules, known: Mapping[str, Folder], followed: Container[str] = ()) -> Scan:
    """Scan a commit. `known` holds, by path, the folders of an earlier scan, which are reused if unchanged.

    `followed` are the folders of skills in the library.
    """
    tree = _tree_at_subpath(snapshot, rules.scope.subpath)
    links = Links(snapshot, None if rules.scope.subpath else tree)
    candidates = discover(tree, rules.scope, links, followed)
    if sum(not candidate.ignored for candidate in candidates) > rules.limits.max_source_skills:
        raise rules.limits.exceeded("max_source_skills", "skills")
    folders = []
    drafts = []
    path_count = 0
    for candidate in candidates:
        node = tree.get(candidate.path)
        tree_id = node.oid if node else ""
        earlier = known.get(candidate.path)
        if candidate.ignored:
            folders.append(Folder(storable(candidate.path), problems=_for_report([candidate.ignored]), ignored=True))
        elif earlier and tree_id and earlier.tree_id == tree_id:
            folders.append(earlier)
        else:
            draft = _draft(candidate, tree_id, tree, links, rules)
            drafts.append(draft)
            path_count += draft.members.visited
            if path_count > rules.limits.max_source_paths:
                raise rules.limits.exceeded("max_source_paths", "paths, with symlinks followed")
    sizes = _measure(snapshot, drafts, rules, reused=sum(folder.size for folder in folders))
    hashes = _read(snapshot, drafts, sizes, rules)
    repository = _whole_tree(links, tree) if any(draft.references for draft in drafts) else tree
    folders += [_finish(draft, hashes, sizes, repository) for draft in drafts]
    return Scan(rules.scope, tuple(sorted(folders, key=lambda folder: folder.path)))


def _whole_tree(links: Links, part: Tree) -> Tree:
    """Return all paths of the repository, or only `part` if it has too many. A warning is not worth a failed sync."""
    try:
        return links.tree
    except SyncFailure:
        return part


def _tree_at_subpath(snapshot: Snapshot, subpath: str) -> Tree:
    """List the paths below the subpath. Fail, and say what is there instead, if it is no folder."""
    tree = Tree(snapshot.nodes(subpath))
    node = tree.get(subpath)
    if node and node.mode == FOLDER:
        return tree
    repository = tree if node else _whole_tree(Links(snapshot, None), tree)
    for path in (subpath, *ancestors(subpath)):
        found = repository.get(path)
        if found and found.mode == SUBMODULE:
            message = f"{path} is a submodule, which is not fetched. Connect its own repository."
            raise SyncFailure("subpath_not_found", message)
    if not node:
        what = "is not in this commit"
    elif node.mode == SYMLINK:
        what = "is a symlink"
    else:
        what = "is no folder"
    raise SyncFailure("subpath_not_found", f"The subpath {subpath} {what}.", remedy=remedies.CHECK_SUBPATH)


def _draft(candidate: Candidate, tree_id: str, tree: Tree, links: Links, rules: Rules) -> _Draft:
    """Collect a folder's files, and make the checks that need only their paths."""
    members = gather(candidate, tree, links, rules.most_files)
    manifest_file = next((file for file in members.files if file.path == candidate.manifest), None)
    if members.uncounted and not manifest_file:
        manifest_file = _regular_manifest(candidate, tree)
    draft = _Draft(candidate, tree_id, members, manifest_file)
    if members.uncounted:
        draft.error = _too_large(f"{counted(members.visited, 'path')} or more", rules)
    elif len(members.files) > rules.most_files:
        draft.error = _too_large(counted(len(members.files), "file"), rules)
    elif not manifest_file:
        message = f"{candidate.manifest} is a symlink that leads to no file of this repository. Mend or replace it."
        draft.error = Problem("broken_symlink", "error", message)
    else:
        try:
            check_paths(candidate.path, members.files)
            check_lengths(file.path for file in members.files)
        except Invalid as invalid:
            draft.error = invalid.problem
    return draft


def _regular_manifest(candidate: Candidate, tree: Tree) -> Node | None:
    """Find the SKILL.md of a folder whose files were too many to list, so that the report can name the skill."""
    node = tree.get(join(candidate.path, candidate.manifest))
    if not node or node.mode in (FOLDER, SUBMODULE, SYMLINK):
        return None
    return Node(candidate.manifest, node.mode, node.oid)


def _too_large(has: str, rules: Rules, past_both: bool = False) -> Problem:
    """Return the error for a skill over its limits. `past_both` says that it is over those for large skills too."""
    limits = rules.limits
    limit = f"{counted(rules.most_files, 'file')} and {format_size(rules.most_bytes)}"
    cause = f"The skill has {has}; the limit is {limit}."
    if rules.allow_large:
        message = f"{cause} Trim it, or raise SKILLPIN_MAX_LARGE_SKILL_FILES or SKILLPIN_MAX_LARGE_SKILL_BYTES."
    elif past_both:
        message = remedies.RAISE_LIMIT_AND_ALLOW_LARGE.after(cause)
    else:
        large_limit = f"{counted(limits.max_large_skill_files, 'file')} and {format_size(limits.max_large_skill_bytes)}"
        message = remedies.ALLOW_LARGE.about(limit=large_limit).after(cause)
    return Problem("too_large", "error", message)


def _measure(snapshot: Snapshot, drafts: list[_Draft], rules: Rules, reused: int) -> Mapping[str, int]:
    """Learn every size before any content is read, so that nothing oversized is ever in memory."""
    sizes = snapshot.sizes({file.oid for draft in drafts for file in draft.wanted})
    total = reused
    for draft in drafts:
        size = sum(sizes[file.oid] for file in draft.wanted)
        if size >= UNMEASURED:
            path = next(file.path for file in draft.wanted if sizes[file.oid] == UNMEASURED)
            has = f"a file of over {format_size(rules.limits.largest_file)}, {path}"
            draft.error = draft.error or _too_large(has, rules, past_both=True)
        elif size > rules.most_bytes:
            has = f"{format_size(size)} ({size:,} bytes) in {counted(len(draft.members.files), 'file')}"
            draft.error = draft.error or _too_large(has, rules)
        else:
            total += size
    if total > rules.limits.max_source_bytes:
        raise rules.limits.exceeded("max_source_bytes", "of skills")
    return sizes


def _read(snapshot: Snapshot, drafts: list[_Draft], sizes: Mapping[str, int], rules: Rules) -> dict[str, str]:
    """Read each content once, keep only what was learnt from it, and return the SHA-256 of each object id."""
    uses: dict[str, list[tuple[_Draft, str]]] = defaultdict(list)
    for draft in drafts:
        for file in draft.wanted:
            if sizes[file.oid] <= rules.most_bytes:
                uses[file.oid].append((draft, file.path))
    hashes = {}
    for oid, data in snapshot.read(uses):
        hashes[oid] = hashlib.sha256(data).hexdigest()
        for draft, path in uses[oid]:
            if path == draft.candidate.manifest:
                folder = basename(draft.candidate.path)
                draft.manifest = read_manifest(data, folder, rules.repository, rules.limits)
            draft.warnings += check_content(path, data)
            draft.references += find_references(path, data)
    return hashes


def _finish(draft: _Draft, hashes: Mapping[str, str], sizes: Mapping[str, int], repository: Tree) -> Folder:
    """Turn a draft into the scan's result for its folder."""
    manifest = draft.manifest
    problems = _problems(draft)
    folder = Folder(storable(draft.candidate.path), problems=_for_report(problems), is_linked=draft.candidate.is_linked)
    if not manifest:
        return folder
    folder = replace(folder, name=manifest.name, former_name=manifest.former_name)
    if any(problem.severity == "error" for problem in problems):
        return folder
    nodes = draft.members.files
    files = tuple(File(node.path, node.mode, hashes[node.oid], sizes[node.oid]) for node in nodes)
    references = _outside_references(draft, repository)
    # What lies outside the folder can change while its tree id stays, and a stored scan keeps no former name.
    is_reusable = not (draft.members.has_links or references or manifest.former_name)
    return replace(
        folder,
        digest=digest_of(files),
        size=sum(file.size for file in files),
        tree_id=draft.tree_id if is_reusable else "",
        content=Content(
            manifest.description, files, tuple(node.oid for node in nodes), manifest.version, manifest.tags
        ),
        outside_references=references,
    )


def _problems(draft: _Draft) -> list[Problem]:
    """List a folder's problems, with the error that decides its outcome first."""
    problems = [draft.error] if draft.error else []
    if draft.manifest:
        problems += draft.manifest.problems
    if draft.candidate.manifest != MANIFEST:
        message = f"Rename {draft.candidate.manifest} to {MANIFEST}: most agents look for that letter case alone."
        problems.append(Problem.warning("manifest_case", message))
    problems += draft.members.warnings
    problems += sorted(draft.warnings, key=lambda problem: problem.message)
    if draft.manifest and draft.manifest.name and not draft.error:
        problems += check_names(draft.manifest.name, (file.path for file in draft.members.files))
    return problems


def _outside_references(draft: _Draft, repository: Tree) -> tuple[OutsideReference, ...]:
    if not draft.references:
        return ()
    own_paths = {path for file in draft.members.files for path in (file.path, *ancestors(file.path))}
    references = not_in_skill(draft.references, own_paths)
    return outside_references(references, draft.candidate.path, own_paths, repository)


def _for_report(problems: list[Problem]) -> tuple[Problem, ...]:
    """Cut a list of problems to the limit, and make its messages safe to store."""
    kept = [replace(problem, message=storable(problem.message)) for problem in problems[:_MAX_PROBLEMS]]
    if len(problems) > _MAX_PROBLEMS:
        kept.append(Problem.warning("more_problems", f"Only the first {_MAX_PROBLEMS} problems are listed."))
    return tuple(kept)
