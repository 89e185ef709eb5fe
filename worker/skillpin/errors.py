"""Errors meant for people: a stable code, and a message that names the cause and the fix."""

from skillpin.redaction import redact


class Refusal(Exception):
    """The request was not carried out, and nothing changed."""

    def __init__(self, code: str, message: str) -> None:
        self.code = code
        self.message = redact(message)
        super().__init__(self.message)


class UsageError(Refusal):
    """The request itself is malformed."""

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


class SyncFailure(Refusal):
    """Upstream could not be read in full. It becomes a failed report and the source's error."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after
