"""Describe what is wrong with a skill's folder, or why a scan passed over it."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True, slots=True)
class Problem:
    """One remark on a folder. An error makes the skill invalid, and a warning or an info does not."""

    code: str
    severity: Literal["info", "warning", "error"]
    message: str
    line: int | None = None

    @classmethod
    def warning(cls, code: str, message: str, line: int | None = None) -> Self:
        """Return a problem that does not keep the skill from being imported."""
        return cls(code, "warning", message, line)


class Invalid(Exception):
    """Raised when one skill cannot be read. The scan goes on with the others."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.problem = Problem(code, "error", message, line)
