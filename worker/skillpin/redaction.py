"""Mask secrets. Every error message and log line passes through here."""

import base64
import os
import re
import threading
from urllib.parse import quote, unquote

MASK = "[redacted]"
# Masking anything shorter would garble ordinary words, and so give the secret away.
_SHORTEST_SECRET = 6
_SECRET_PATTERNS = re.compile(
    r"(?<=://)(?!(?<=ssh://)[\w.-]{1,32}@)[^/\s]+(?=@)"
    r"|(?<=authorization: )\w+ \S+"
    r"|\b(?:gh[opsur]_|github_pat_|glpat-|gldt-)[\w.-]{16,}"
    r"|\bskillpin_[a-z]+_[0-9a-f]{48}",
    re.IGNORECASE,
)
# A worker meets a new short-lived token every hour. Each is registered again whenever it is used.
_MOST_RECENT = 3000
_lasting: set[str] = set()
_recent: dict[str, None] = {}
_lock = threading.RLock()  # Re-entrant, since Celery logs from signal handlers.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def register(secret: str, lasting: bool = False) -> None:
    """Mask `secret` from now on: as it is, URL-encoded and in base64.

    A `lasting` secret, such as a setting, is never forgotten. Of the others only the most recent are kept.
    """
    if len(secret) < _SHORTEST_SECRET:
        return
    raw = secret.encode(errors="replace")
    forms = (secret, quote(raw, safe=""), base64.b64encode(raw).decode())
    with _lock:
        if lasting:
            _lasting.update(forms)
        for form in forms:
            _recent.pop(form, None)
            _recent[form] = None
        while len(_recent) > _MOST_RECENT:
            del _recent[next(iter(_recent))]


def register_password(url: str) -> None:
    """Mask the password in `url` from now on, if it has one."""
    password = re.match(r"[^/]+//[^:/@]*:(.+)@", url)
    if password:
        register(unquote(password[1]), lasting=True)


def redact(text: str) -> str:
    """Replace every registered secret in `text`, and anything that looks like a token, with the mask."""
    with _lock:
        present = [secret for secret in (*_lasting, *_recent) if secret in text]
    for secret in sorted(present, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SECRET_PATTERNS.sub(MASK, text)
