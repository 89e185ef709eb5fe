"""The scan: what every skill folder of one commit holds. It is complete, or it fails."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from skillpin.domain.common import remedies
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.common.text import storable
from skillpin.domain.common.units import counted, format_size
from skillpin.domain.skill.content_checks import check_content
from skillpin.domain.skill.discovery import MANIFEST, Candidate, discover
from skillpin.domain.skill.manifest import Manifest, read_manifest
from skillpin.domain.skill.revision import File, digest_of
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.skill_files import Members, check_paths, gather
from skillpin.domain.skill.symlinks import Links
from skillpin.domain.skill.tree import FOLDER, SYMLINK, UNMEASURED, Node, Snapshot, Tree, basename, join
from skillpin.domain.sync.folders import Content, Folder, Scan
from skillpin.errors import SyncFailure

SCANNER_VERSION = 2
"""Raise it with any change to what a scan finds: every source is then scanned afresh."""
_MOST_PROBLEMS = 25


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
        return hashlib.sha256(ascii((SCANNER_VERSION, self)).encode()).hexdigest()

    @property
    def most_files(self) -> int:
        return self.limits.max_large_skill_files if self.allow_large else self.limits.max_skill_files

    @property
    def most_bytes(self) -> int:
        return self.limits.max_large_skill_bytes if self.allow_large else self.limits.max_skill_bytes


@dataclass
class _Draft:
    """A folder on its way through the scan."""

    candidate: Candidate
    tree_id: str
    members: Members
    manifest_oid: str
    error: Problem | None = None
    manifest: Manifest | None = None
    warnings: list[Problem] = field(default_factory=list)

    @property
    def wanted(self) -> list[Node]:
        """Of an invalid skill only SKILL.md is read, to learn its name."""
        if self.error:
            return [Node(self.candidate.manifest, "", self.manifest_oid)]
        return self.members.files


def scan(snapshot: Snapshot, rules: Rules, known: Mapping[str, Folder]) -> Scan:
    """`known` holds folders of an earlier scan under the same rules, by path; unchanged ones are reused."""
    tree = _tree_at_subpath(snapshot, rules.scope.subpath)
    candidates = discover(tree, rules.scope)
    if sum(not candidate.ignored for candidate in candidates) > rules.limits.max_source_skills:
        raise rules.limits.exceeded("max_source_skills", "skills")
    links = Links(snapshot, None if rules.scope.subpath else tree)
    folders, drafts, paths = [], [], 0
    for candidate in candidates:
        tree_id = node.oid if (node := tree.get(candidate.path)) else ""
        earlier = known.get(candidate.path)
        if candidate.ignored:
            folders.append(Folder(storable(candidate.path), problems=_tidy([candidate.ignored]), ignored=True))
        elif earlier and tree_id and earlier.tree_id == tree_id:
            folders.append(earlier)
        else:
            drafts.append(_draft(candidate, tree_id, tree, links, rules))
            if (paths := paths + drafts[-1].members.visited) > rules.limits.max_source_paths:
                raise rules.limits.exceeded("max_source_paths", "paths, with symlinks followed")
    sizes = _measure(snapshot, drafts, rules, reused=sum(folder.size for folder in folders))
    hashes = _read(snapshot, drafts, sizes, rules)
    folders += [_finish(draft, hashes, sizes) for draft in drafts]
    return Scan(rules.scope, tuple(sorted(folders, key=lambda folder: folder.path)))


def _tree_at_subpath(snapshot: Snapshot, subpath: str) -> Tree:
    tree = Tree(snapshot.nodes(subpath))
    node = tree.get(subpath)
    if node and node.mode == FOLDER:
        return tree
    what = "is not in this commit" if not node else "is a symlink" if node.mode == SYMLINK else "is no folder"
    raise SyncFailure("subpath_not_found", f"The subpath {subpath} {what}.", remedy=remedies.CHECK_SUBPATH)


def _draft(candidate: Candidate, tree_id: str, tree: Tree, links: Links, rules: Rules) -> _Draft:
    members = gather(candidate, tree, links, rules.most_files)
    manifest = tree.get(join(candidate.path, candidate.manifest))
    draft = _Draft(candidate, tree_id, members, manifest.oid if manifest else "")
    if members.uncounted:
        draft.error = _too_large(f"{counted(members.visited, 'path')} or more", rules)
    elif len(members.files) > rules.most_files:
        draft.error = _too_large(counted(len(members.files), "file"), rules)
    else:
        try:
            check_paths(candidate.path, members.files)
        except Invalid as invalid:
            draft.error = invalid.problem
    return draft


def _too_large(has: str, rules: Rules, past_both: bool = False) -> Problem:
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
    """Pass over each content once and keep only what was learnt. Returns SHA-256 by object id."""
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
    return hashes


def _finish(draft: _Draft, hashes: Mapping[str, str], sizes: Mapping[str, int]) -> Folder:
    candidate, manifest = draft.candidate, draft.manifest
    problems = [draft.error] if draft.error else []
    problems += manifest.problems if manifest else ()
    if candidate.manifest != MANIFEST:
        message = f"Rename {candidate.manifest} to {MANIFEST}: most agents look for that letter case alone."
        problems.append(Problem.warning("manifest_case", message))
    problems += draft.members.warnings + sorted(draft.warnings, key=lambda problem: problem.message)
    folder = Folder(storable(candidate.path), manifest.name if manifest else None, problems=_tidy(problems))
    if not manifest or any(problem.severity == "error" for problem in problems):
        return folder
    nodes = draft.members.files
    files = tuple(File(node.path, node.mode, hashes[node.oid], sizes[node.oid]) for node in nodes)
    return replace(
        folder,
        digest=digest_of(files),
        size=sum(file.size for file in files),
        # What a link leads to can change while the folder's tree id stays.
        tree_id="" if draft.members.has_links else draft.tree_id,
        content=Content(manifest.description, files, tuple(node.oid for node in nodes)),
    )


def _tidy(problems: list[Problem]) -> tuple[Problem, ...]:
    kept = [replace(problem, message=storable(problem.message)) for problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        kept.append(Problem.warning("more_problems", f"Only the first {_MOST_PROBLEMS} problems are listed."))
    return tuple(kept)
