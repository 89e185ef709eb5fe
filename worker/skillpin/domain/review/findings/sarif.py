"""Read the results of another scanner from its SARIF 2.1.0 log. All of it is untrusted text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from skillpin.domain.common.text import storable, visible
from skillpin.domain.review.diff import as_text
from skillpin.domain.review.findings.finding import SEVERITIES, Finding, Severity, line_hash
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import File, is_code
from skillpin.errors import UsageError

LEVELS: dict[Severity, str] = {"info": "note", "warning": "warning", "danger": "error"}
"""SARIF's level for each severity."""
_SEVERITY_OF_LEVEL: dict[str, Severity] = {level: severity for severity, level in LEVELS.items()} | {"none": "info"}
_MOST_RESULTS = 200
_LONGEST_MESSAGE = 500
_LONGEST_RULE = 100


def read_sarif(log: object, files: Sequence[File], read: Callable[[File], bytes]) -> list[Finding]:
    """Return a log's results as findings on the revision with these files, worst first.

    A result that the log suppresses still counts, because a comment in the repository may have suppressed it.
    """
    by_path = {file.path: file for file in files}
    try:
        found = [_finding(run, result, by_path) for run, result in _results(log)]
    except (AttributeError, LookupError, TypeError):
        raise UsageError("`sarif` is not a SARIF 2.1.0 log: it needs `runs`, whose `results` have a message.") from None
    found.sort(key=lambda finding: (-SEVERITIES.index(finding.severity), finding.path, finding.line or 0))
    listed = _with_line_hashes(found[:_MOST_RESULTS], by_path, read)
    left_out = found[_MOST_RESULTS:]
    if left_out:
        message = f"The list stops here. The check's own report has {len(left_out):,} more."
        listed.append(Finding("more_findings", left_out[0].severity, left_out[0].path, None, message))
    return listed


def newly_reported(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Return what a check reports on a revision, and did not report on the same line of the pin."""
    spare = Counter(map(_identity, before))
    news = []
    for finding in after:
        spare[_identity(finding)] -= 1
        if spare[_identity(finding)] < 0 or not finding.line_hash:
            news.append(finding)
    return news


def _identity(finding: Finding) -> tuple[str, str, str, str | None]:
    return finding.rule, finding.severity, finding.path, finding.line_hash


def _results(log: Any) -> Iterator[tuple[Any, Any]]:
    if not isinstance(log["runs"], list):
        raise TypeError
    for run in log["runs"]:
        for result in run.get("results") or ():
            if result.get("kind") not in ("pass", "notApplicable"):
                yield run, result


def _finding(run: Any, result: Any, files: dict[str, File]) -> Finding:
    rule_id = result.get("ruleId") or result.get("rule", {}).get("id") or "result"
    level = result.get("level") or _default_level(run, rule_id)
    message = result["message"].get("text") or result["message"].get("markdown") or rule_id
    location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    path = _path_among(files, location.get("artifactLocation", {}).get("uri", ""))
    line = location.get("region", {}).get("startLine")
    return Finding(
        _one_line(rule_id, _LONGEST_RULE),
        _SEVERITY_OF_LEVEL.get(level, "warning"),
        path or manifest_among(files) or "SKILL.md",
        line if path and type(line) is int and line > 0 else None,
        _one_line(message, _LONGEST_MESSAGE),
    )


def _default_level(run: Any, rule_id: str) -> Any:
    rules = run.get("tool", {}).get("driver", {}).get("rules") or ()
    rule: Any = next((rule for rule in rules if rule.get("id") == rule_id), {})
    return rule.get("defaultConfiguration", {}).get("level", "warning")


def _path_among(files: dict[str, File], uri: str) -> str | None:
    """Find the file that a URI ends with. Scanners give paths from the skill, from a folder above it, or in full."""
    for spelling in (uri, unquote(uri).replace("\\", "/")):
        parts = spelling.rsplit("/", 64)
        for start in range(len(parts)):
            path = "/".join(parts[start:])
            if path in files:
                return path
    return None


def _one_line(text: str, most: int) -> str:
    return visible(storable(" ".join(text[:most].split())))


def _with_line_hashes(findings: list[Finding], files: dict[str, File], read: Callable[[File], bytes]) -> list[Finding]:
    """Tie each finding to the text of its line. One without a line is tied to every file, since any may be meant."""
    whole = line_hash("".join(file.sha256 for file in files.values()))
    lines = {
        path: (as_text(path, read(files[path]), is_code(files[path])) or "").split("\n")
        for path in {finding.path for finding in findings if finding.line}
    }
    tied = []
    for finding in findings:
        if finding.line and finding.line <= len(lines[finding.path]):
            tied.append(replace(finding, line_hash=line_hash(lines[finding.path][finding.line - 1])))
        else:
            tied.append(replace(finding, line=None, line_hash=line_hash(whole + finding.message)))
    return tied


def write_sarif(tool: str, version: str, findings: Sequence[Finding]) -> dict[str, Any]:
    """Return findings as a SARIF 2.1.0 log. Their paths are written as they are."""
    rules = {finding.rule: _rule_entry(finding.rule) for finding in findings}
    repeats: Counter[str] = Counter()
    results = []
    for finding in findings:
        fingerprint = line_hash(f"{finding.rule} {finding.line_hash or finding.message}")[:16]
        repeats[finding.path + fingerprint] += 1
        place = {
            "artifactLocation": {"uri": quote(finding.path, errors="replace")},
            "region": {"startLine": finding.line or 1},
        }
        results.append(
            {
                "ruleId": finding.rule,
                "level": LEVELS[finding.severity],
                "message": {"text": finding.message},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {
                    "primaryLocationLineHash": f"{fingerprint}:{repeats[finding.path + fingerprint]}"
                },
            }
        )
    driver = {"name": tool, "version": version, "rules": list(rules.values())}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _rule_entry(rule: str) -> dict[str, Any]:
    title = rule.replace("_", " ").capitalize()
    return {
        "id": rule,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}, in a skill's files."},
        "help": {"text": f"Each result says what was found. skillpin's manual describes it under {rule}."},
    }
