"""The one redactor. Every error message and log line passes through it."""

import base64
import re
from urllib.parse import quote, unquote

MASK = "[redacted]"
# Masking anything shorter would garble ordinary words, and so give the secret away.
_SHORTEST_SECRET = 6
_SHAPES = re.compile(
    r"(?<=://)[^/\s]+(?=@)"
    r"|(?<=authorization: )\w+ \S+"
    r"|\b(?:gh[opsur]_|github_pat_|glpat-|gldt-)[\w.-]{16,}",
    re.IGNORECASE,
)
_secrets: set[str] = set()


def register(secret: str) -> None:
    """Mask `secret` from now on: as it is, URL-encoded and in base64."""
    if len(secret) >= _SHORTEST_SECRET:
        raw = secret.encode(errors="replace")
        _secrets.update((secret, quote(raw, safe=""), base64.b64encode(raw).decode()))


def register_password(url: str) -> None:
    if password := re.match(r"[^/]+//[^:/@]*:(.+)@", url):
        register(unquote(password[1]))


def redact(text: str) -> str:
    for secret in sorted(_secrets.copy(), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SHAPES.sub(MASK, text)
