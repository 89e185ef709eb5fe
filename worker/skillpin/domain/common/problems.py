"""What is wrong with a folder, or why it was passed over."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    severity: Literal["info", "warning", "error"]
    message: str
    line: int | None = None

    @classmethod
    def warning(cls, code: str, message: str, line: int | None = None) -> Self:
        return cls(code, "warning", message, line)


class Invalid(Exception):
    """One skill cannot be read. The others go on."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.problem = Problem(code, "error", message, line)
