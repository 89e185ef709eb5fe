"""The verdicts of a first import, on a working folder. It needs no database."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.problems import Problem
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.policy_rules import find_under
from skillpin.domain.review.findings.update import Update
from skillpin.domain.review.policy import Policy
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tags import unknown_tags
from skillpin.domain.sync.folders import read_folders
from skillpin.domain.sync.plan import Library, plan
from skillpin.domain.sync.report import FolderFinding, Report
from skillpin.domain.sync.scan import Rules, scan
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.git.working_folder import WorkingFolder


def validate(settings: Settings, path: Path, globs: Scope, allow_large: bool, policy: Policy) -> Report:
    """Report on a working folder as a first import would, with the findings and the tags that the policy knows."""
    folder = (path.parent if path.is_file() and path.name.lower() == "skill.md" else path).resolve()
    if not folder.is_dir():
        raise Refusal("not_found", f"{path} is not a folder. Give a skill's folder, or one that holds skills.")
    snapshot = WorkingFolder(folder, settings)
    scope = Scope(snapshot.subpath, globs.include, globs.exclude)
    steps = plan(scan(snapshot, Rules(scope, settings.limits, allow_large, snapshot.root.name), {}), Library())
    if not steps:
        raise Refusal("no_skills", f"There is no SKILL.md in or below {path}. Every skill needs one.")
    entries = []
    findings = []
    for step in steps:
        entry = step.entry
        if step.folder and step.folder.content:
            files = step.folder.content.files
            contents = read_folders([step.folder], snapshot)
            found = _findings(files, contents, settings.limits, policy)
            findings += [FolderFinding(**vars(finding), folder=step.folder.path) for finding in found]
            entry = replace(entry, problems=(*entry.problems, *_tag_warnings(files, contents, settings.limits, policy)))
        entries.append(entry)
    return Report(str(path), None, "ok", None, tuple(entries), tuple(findings))


def _findings(files: Sequence[File], contents: Mapping[str, bytes], limits: Limits, policy: Policy) -> list[Finding]:
    return find_under(policy.findings, Update((), files, lambda file: contents[file.sha256], limits))


def _tag_warnings(
    files: Sequence[File], contents: Mapping[str, bytes], limits: Limits, policy: Policy
) -> list[Problem]:
    if not policy.tags:
        return []
    path = manifest_among(file.path for file in files)
    manifest = next(file for file in files if file.path == path)
    return unknown_tags(stored_frontmatter(contents[manifest.sha256], limits), policy.tags)
