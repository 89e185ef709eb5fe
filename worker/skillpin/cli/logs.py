"""The log: one redacted, escaped line for each event."""

import logging

from skillpin.domain.text import visible
from skillpin.redaction import RedactingFormatter


class _Formatter(RedactingFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(super().format(record), keep="\n" if record.exc_info else "")


def log_to_stderr(level: str) -> None:
    """Libraries are heard only from warnings up: below that they log requests and statements."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("skillpin").setLevel(level)
