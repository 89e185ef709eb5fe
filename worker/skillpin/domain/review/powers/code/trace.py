"""The record of what the code in one file does."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Protocol

from skillpin.domain.review.powers.code.values import Value
from skillpin.domain.review.powers.evidence import Evidence

LARGEST_SOURCE = 256 << 10
_MOST_STEPS = 2_000_000
_STEPS_PER_CHARACTER = 8
_FREE_STEPS = 20_000
_MOST_NOTES = 20_000


class OutOfSteps(Exception):
    """The file needs more work than its size allows."""


class CodeReader(Protocol):
    def read(self) -> Value: ...


class Trace:
    """Holds the evidence, and what one part of a file leaves for the next: variables and written files.

    Work is counted in steps and never in seconds, so that every machine gives the same answer.
    """

    def __init__(
        self, readers: Mapping[str, Callable[["Trace", str, int], CodeReader]], size: int, is_runnable: bool
    ) -> None:
        self.evidence: dict[Evidence, None] = {}
        self.is_runnable = is_runnable
        """Whether the code is a script or a hook, and not an example in a document."""
        self.line = 1
        self.language = ""
        self.depth = 0
        self.variables: dict[str, dict[str, Value]] = {}
        """The global variables of each language."""
        self.files: dict[str, Value] = {}
        """What was written to each file, by the file's name."""
        self.gap: Evidence | None = None
        """The first place that could not be read."""
        self._readers = readers
        self._steps_left = min(_MOST_STEPS, _FREE_STEPS + _STEPS_PER_CHARACTER * size)
        self._reserve = self._steps_left // 2
        self._notes_left = _MOST_NOTES

    def note(self, rule: str, target: str | None = None, detail: str = "", identity: str = "") -> None:
        """Record evidence on the present line."""
        self._notes_left -= 1
        if self._notes_left < 0:
            self._steps_left = -1
            raise OutOfSteps
        self.evidence[Evidence(rule, self.line, target, detail, identity[:500], self.is_runnable)] = None

    def repeat_flows_since(self, known: int) -> None:
        """Record on a call's line what its function did with a secret or a download. Either line may be new."""
        latest = list(islice(reversed(self.evidence), len(self.evidence) - known))
        for evidence in latest:
            if evidence.rule in ("sends_secrets", "download_and_run"):
                self.note(evidence.rule, evidence.target, evidence.detail, evidence.identity)

    def note_gap(self, cause: str) -> None:
        if not self.gap:
            self.gap = Evidence("unread_code", self.line, detail=cause, is_runnable=self.is_runnable)

    @property
    def is_exhausted(self) -> bool:
        return self._steps_left < 0

    @property
    def has_steps_to_spare(self) -> bool:
        """Whether code may be read a second time, for other values. Half of the steps are kept for first readings."""
        return self._steps_left > self._reserve

    @property
    def has_steps_to_parse(self) -> bool:
        """Whether a parser may go on. A quarter of the steps are kept for reading what was parsed."""
        return self._steps_left > self._reserve // 2

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self.is_exhausted:
            raise OutOfSteps

    def read_source(self, language: str, source: str, first_line: int) -> None:
        """Read a script, or a piece of code in a document."""
        self.line = first_line
        self.depth = 0
        if len(source) > LARGEST_SOURCE:
            self.note_gap("it is too large")
            source = source[:LARGEST_SOURCE]
        try:
            self.read_nested(language, source, first_line)
        except RecursionError:
            self.note_gap("it is nested too deeply")
        except OutOfSteps:
            self.note_gap("it is too long or too intricate")

    def read_nested(self, language: str, source: str, first_line: int) -> Value:
        """Read code that other code runs. With a `first_line` of 0, all of it counts as on the present line."""
        self.spend(20 + len(source) // 2)
        outer_line, outer_language = self.line, self.language
        self.language = language
        self.depth += 3
        value = self._readers[language](self, source, first_line).read()
        self.depth -= 3
        self.line, self.language = outer_line, outer_language
        return value
