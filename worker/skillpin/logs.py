"""The log: one redacted, escaped line for each event, with the job and source that it concerns."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from skillpin.domain.common.text import visible
from skillpin.redaction import redact
from skillpin.settings import Settings

_ANNOUNCER = "skillpin.announce"
_context_fields: ContextVar[tuple[tuple[str, Any], ...]] = ContextVar("context_fields", default=())


@contextmanager
def about(**fields: Any) -> Iterator[None]:
    """Add these fields to every line that is logged inside the block."""
    token = _context_fields.set((*_context_fields.get(), *fields.items()))
    try:
        yield
    finally:
        _context_fields.reset(token)


def announce(message: str, *values: str) -> None:
    """Log a line that the operator must be able to read. It is not redacted, and shows at any log level."""
    logging.getLogger().handle(logging.LogRecord(_ANNOUNCER, logging.INFO, "", 0, message, values, None))


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        fields = dict(_context_fields.get())
        message = super().format(record)
        if record.name != _ANNOUNCER:
            message = redact(message)
        if self._as_json:
            return json.dumps({"time": time, "level": record.levelname.lower(), "message": message, **fields})
        pairs = "".join(f" {key}={value}" for key, value in fields.items())
        return visible(f"{time} {record.levelname}{pairs} {message}", keep="\n" if record.exc_info else "")


def log_to_stderr(settings: Settings) -> None:
    """Send the log to standard error.

    Libraries log only warnings and errors, since below that level they log requests and statements.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "JSON"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("skillpin").setLevel(settings.log_level)
