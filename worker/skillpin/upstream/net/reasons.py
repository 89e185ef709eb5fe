"""A server's own explanation of why it refused a request."""

import json
import re
from collections.abc import Mapping

from skillpin.domain.common.text import visible
from skillpin.redaction import redact

_MAX_CHARACTERS = 400
_MAX_DEPTH = 4
_SSO_URL = re.compile(r"url=(https://[!-~]{1,500})")


def quote_reason(body: str) -> str:
    """Return a sentence, with a space before it, that quotes the explanation in a response. Return "" if none."""
    reason = " ".join(_reason(body).split())
    if not reason:
        return ""
    # Secrets are masked before the text is cut, since half a token would not be recognised.
    shown = visible(redact(reason))[:_MAX_CHARACTERS].rstrip(".")
    return f' It said: "{shown}".'


def sso_advice(headers: Mapping[str, str], body: str) -> str | None:
    """Return what to do about a GitHub token that lacks single sign-on, or None if that is not the cause."""
    header = next((value for name, value in headers.items() if name.lower() == "x-github-sso"), "")
    if not header.startswith("required") and "SAML" not in body:
        return None
    url = _SSO_URL.search(header)
    place = f"at {url[1]}" if url else "in its settings on the forge"
    return f"The token need not be replaced: authorise it for the organisation's single sign-on {place} and try again."


def _reason(body: str) -> str:
    if body.lstrip().startswith("<"):
        return ""  # A page for a browser.
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return body
    if not isinstance(data, dict):
        return ""
    # GitHub fills the first two, and GitLab the first or the last two.
    parts = [_flatten(data.get(key), _MAX_DEPTH) for key in ("message", "errors", "error", "error_description")]
    return ": ".join(filter(None, parts))


def _flatten(value: object, depth: int) -> str:
    """Turn a message, a list of errors or a map from fields to errors into one text."""
    if not value or not depth:
        return ""
    if isinstance(value, list):
        return "; ".join(_flatten(item, depth - 1) for item in value)
    if not isinstance(value, dict):
        return str(value)
    if value.get("message"):
        return _flatten(value["message"], depth - 1)
    return ", ".join(f"{key} {_flatten(item, depth - 1)}" for key, item in value.items())
