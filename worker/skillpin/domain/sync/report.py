"""The report of a sync or a preview: one entry for each folder that it found or missed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Self

from skillpin.domain.common import remedies
from skillpin.domain.common.problems import Problem
from skillpin.domain.common.text import storable
from skillpin.domain.review.findings import Finding
from skillpin.errors import Refusal


class Outcome(StrEnum):
    """What a sync makes of one folder."""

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
    """One line of a report: a folder, the skill's name, its outcome and its problems."""

    name: str | None
    path: str
    outcome: Outcome
    digest: str | None = None
    moved_from: str | None = None
    problems: tuple[Problem, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild an entry from its stored JSON."""
        problems = tuple(Problem(**problem) for problem in data["problems"] or ())
        return cls(data["name"], data["path"], _OUTCOMES[data["outcome"]], data["digest"], data["moved_from"], problems)


@dataclass(frozen=True)
class FolderFinding(Finding):
    """A finding, together with the folder of the skill that it is about."""

    folder: str
    """The `path` of its entry."""


@dataclass(frozen=True)
class Fault:
    """An error as a report or a result carries it."""

    code: str
    message: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        """Return the fault for a refusal, in a form that the database can store."""
        return cls(refusal.code, storable(refusal.message))


@dataclass(frozen=True)
class Report:
    """The result of one sync or preview of a source."""

    source: str
    commit: str | None
    status: Literal["ok", "unchanged", "failed"]
    error: Fault | None = None
    entries: tuple[Entry, ...] = ()
    findings: tuple[FolderFinding, ...] = ()
    """A preview has all findings, and a connect its dangers. What a sync stages has its findings in the queue."""
    held: Sequence[str] = ()
    """Of a connect: the new skills that wait for review. The other new ones are approved."""
    unread: int = 0
    """Of a connect: how many new skills it did not read for dangers, because that would have taken long."""
    first_import: str | None = None
    """Of a connect or its preview: what the source and the policy together hold back, if anything."""
    former_settings: Sequence[str] = ()
    """Of a connect or its preview: what the repository had before it was disconnected, and now lacks."""
    obstacle: Fault | None = None
    """Of a queued preview: why connecting would be refused, if the repository or the source's name is taken."""
    warnings: Sequence[str] = ()
    """What an admin should know about the source as a whole, such as handles in CODEOWNERS that match nobody."""
    release: str | None = None
    """The tag that was scanned, if the source follows releases."""
    host_key: str | None = None
    """Of a connect over SSH, its preview, or an edit that pins another: the fingerprint of the host's key."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild a report from its stored JSON."""
        error = Fault(**data["error"]) if data["error"] else None
        entries = tuple(Entry.from_json(entry) for entry in data["entries"])
        findings = tuple(FolderFinding(**finding) for finding in data["findings"])
        obstacle = Fault(**data["obstacle"]) if data.get("obstacle") else None
        return cls(**{**data, "error": error, "obstacle": obstacle, "entries": entries, "findings": findings})

    def findings_by_folder(self) -> dict[str, list[FolderFinding]]:
        """Group the findings by the path of their entry."""
        found = defaultdict(list)
        for finding in self.findings:
            found[finding.folder].append(finding)
        return dict(found)

    @classmethod
    def failed(cls, source: str, refusal: Refusal) -> Self:
        """Return the report of a sync that ended with `refusal`."""
        return cls(source, None, "failed", Fault.of(refusal))

    @property
    def summary(self) -> str:
        """Count the outcomes in a phrase such as `2 new, 1 invalid`."""
        counts = Counter(entry.outcome for entry in self.entries)
        return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome if counts[outcome]) or "no skills"

    @property
    def approved_dangers(self) -> list[FolderFinding]:
        """Return the dangers of the skills that this connect has approved."""
        held = set(self.held)
        approved = {entry.path for entry in self.entries if entry.outcome == Outcome.NEW and entry.name not in held}
        return [finding for finding in self.findings if finding.severity == "danger" and finding.folder in approved]

    @property
    def offer_to_restore(self) -> str | None:
        """Say which former settings are missing and how to get them back, if any are."""
        if not self.former_settings:
            return None
        cause = f"Before it was disconnected, this repository also had {', '.join(self.former_settings)}."
        return remedies.RESTORE_SETTINGS.after(cause)

    @property
    def has_taken_names(self) -> bool:
        """Whether a folder was skipped because another skill has its name. A prefix avoids that."""
        return any(problem.code == "name_taken" for entry in self.skipped for problem in entry.problems)

    @property
    def skipped(self) -> list[Entry]:
        """Return the skills that could not be imported. Ignored folders are not among them."""
        return [entry for entry in self.entries if entry.outcome in (Outcome.INVALID, Outcome.COLLISION)]
