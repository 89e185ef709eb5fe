"""What a sync or a preview found."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Self

from skillpin.domain.common.problems import Problem
from skillpin.domain.common.text import storable
from skillpin.domain.review.findings import Finding
from skillpin.errors import Refusal


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    GONE = "gone"
    DETACHED = "detached"
    COLLISION = "collision"
    INVALID = "invalid"
    IGNORED = "ignored"
    UNCHANGED = "unchanged"


_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


@dataclass(frozen=True, slots=True)
class Entry:
    name: str | None
    path: str
    outcome: Outcome
    digest: str | None = None
    moved_from: str | None = None
    problems: tuple[Problem, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        problems = tuple(Problem(**problem) for problem in data["problems"]) if data["problems"] else ()
        return cls(data["name"], data["path"], _OUTCOMES[data["outcome"]], data["digest"], data["moved_from"], problems)


@dataclass(frozen=True)
class FolderFinding(Finding):
    folder: str
    """The `path` of its entry."""


@dataclass(frozen=True)
class Fault:
    code: str
    message: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(refusal.code, storable(refusal.message))


@dataclass(frozen=True)
class Report:
    source: str
    commit: str | None
    status: Literal["ok", "unchanged", "failed"]
    error: Fault | None = None
    entries: tuple[Entry, ...] = ()
    findings: tuple[FolderFinding, ...] = ()
    """Only in a preview. What a sync stages has its findings in the queue."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        error = Fault(**data["error"]) if data["error"] else None
        entries, findings = map(Entry.from_json, data["entries"]), (FolderFinding(**one) for one in data["findings"])
        return cls(**{**data, "error": error, "entries": tuple(entries), "findings": tuple(findings)})

    def findings_by_folder(self) -> dict[str, list[FolderFinding]]:
        found = defaultdict(list)
        for finding in self.findings:
            found[finding.folder].append(finding)
        return dict(found)

    @classmethod
    def failed(cls, source: str, refusal: Refusal) -> Self:
        return cls(source, None, "failed", Fault.of(refusal))

    @property
    def summary(self) -> str:
        counts = Counter(entry.outcome for entry in self.entries)
        return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome if counts[outcome]) or "no skills"

    @property
    def skipped(self) -> list[Entry]:
        """Skills that could not be taken. Ignored folders were never meant to be."""
        return [entry for entry in self.entries if entry.outcome in (Outcome.INVALID, Outcome.COLLISION)]
