"""Errors meant for people. Each has a stable code, a cause and, where a command or a page helps, a remedy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from skillpin.redaction import redact


@dataclass(frozen=True)
class Remedy:
    """What a person can do about an error, worded for the command line and for the app.

    Both wordings are whole sentences, and may have `{placeholders}`. The app's may hold `[links](/to/a/page)`.
    All remedies are listed in `skillpin.domain.common.remedies`.
    """

    command_line: str
    app: str
    values: Mapping[str, str] = field(default_factory=dict)

    def about(self, **values: object) -> Self:
        """Return this remedy with values for its placeholders."""
        return replace(self, values={name: redact(str(value)) for name, value in values.items()})

    def after(self, cause: str) -> str:
        """Return the message that the command line, JSON and the log give: the cause, then this remedy."""
        return f"{cause} {self.command_line.format_map(self.values)}"


class Refusal(Exception):
    """The request was not carried out, and nothing changed.

    `message` is complete: it is the `cause`, followed by the `remedy` as the command line words it.
    """

    def __init__(self, code: str, message: str, remedy: Remedy | None = None) -> None:
        self.code = code
        self.cause = redact(message)
        self.remedy = remedy
        self.message = remedy.after(self.cause) if remedy else self.cause
        super().__init__(self.message)


class UsageError(Refusal):
    """The request itself is malformed."""

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__("usage", message, remedy)


class SyncFailure(Refusal):
    """Upstream could not be read in full. It becomes a failed report and the source's error."""

    def __init__(
        self, code: str, message: str, retry_after: float | None = None, *, remedy: Remedy | None = None
    ) -> None:
        super().__init__(code, message, remedy)
        self.retry_after = retry_after
