"""Classifying HTTP statuses and Git's error output as sync failures."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from skillpin.domain.common import remedies
from skillpin.errors import SyncFailure
from skillpin.upstream.net.reasons import quote_reason, sso_advice

_HTTP_STATUS = re.compile(r"(?:returned error:|RPC failed; HTTP) ([345]\d\d)")
_NETWORK_ERROR = re.compile(
    r"unable to access|RPC failed|could not resolve|timed out|too slow|connection (?:reset|refused)", re.IGNORECASE
)
_NO_SUCH_REF = re.compile(r"couldn't find remote ref|not our ref|no such remote ref")
_REMOTE_LINE = re.compile(r"^remote: (.*)", re.MULTILINE)
_THROTTLED = "limiting some unauthenticated"
_MAX_DIGITS = 12


def from_status(url: str, status: int, headers: Mapping[str, str], has_login: bool, body: str = "") -> SyncFailure:
    """Return the failure that an unsuccessful HTTP response stands for."""
    wait = retry_after(headers)
    if _THROTTLED in body and not has_login:
        return _throttled(url)
    # GitHub's secondary rate limit may come as a 403 that only its body identifies.
    names_rate_limit = wait is not None or "rate limit" in body.lower()
    if status == 429 or (status == 403 and names_rate_limit):
        advice = f"Try again in {wait:.0f} s." if wait else "Try again later."
        return SyncFailure("rate_limited", f"The server of {url} is limiting requests. {advice}", wait)
    if status in (401, 403):
        if has_login:
            advice = sso_advice(headers, body) or "Check that it is valid and may read the repository."
            return SyncFailure("auth_failed", f"{url} refused the token (HTTP {status}).{quote_reason(body)} {advice}")
        cause = f"{url} needs a login (HTTP {status}).{quote_reason(body)}"
        return SyncFailure("auth_failed", cause, remedy=remedies.CHECK_ADDRESS_OR_GIVE_TOKEN)
    if status in (404, 410):
        cause = f"No repository answers at {url}. Check the address."
        if has_login:
            return SyncFailure("not_found", f"{cause} If it is private, check that the token may read it.")
        return SyncFailure("not_found", cause, remedy=remedies.GIVE_TOKEN)
    if 300 <= status < 400:
        return SyncFailure("moved", f"{url} redirects elsewhere. Use the repository's new address.")
    return SyncFailure("unreachable", f"{url} answered HTTP {status}.{quote_reason(body)} Try again later.", wait)


def _throttled(url: str) -> SyncFailure:
    """Return the failure for a public repository whose server holds back downloads without a login."""
    cause = f"The server of {url} is limiting downloads without a login. Try again later."
    return SyncFailure("rate_limited", cause, remedy=remedies.GIVE_TOKEN_AGAINST_THROTTLE)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a server asks us to wait, from Retry-After or a forge's rate limit headers."""
    values = {name.lower(): value.strip() for name, value in headers.items()}
    seconds_or_date = values.get("retry-after", "")
    try:
        if seconds_or_date.isdigit():
            return int(seconds_or_date[:_MAX_DIGITS])
        if seconds_or_date:
            return _seconds_until(parsedate_to_datetime(seconds_or_date).timestamp(), values)
        for prefix in ("x-ratelimit-", "ratelimit-"):
            if values.get(f"{prefix}remaining") == "0":
                reset = values.get(f"{prefix}reset", "")
                return _seconds_until(int(reset[:_MAX_DIGITS]), values)
    except (ValueError, OverflowError):
        pass
    return None


def _seconds_until(timestamp: float, headers: Mapping[str, str]) -> float:
    """Measure a server's deadline by its own clock, which the Date header tells."""
    server_time = parsedate_to_datetime(headers["date"]).timestamp() if "date" in headers else time.time()
    return max(0.0, timestamp - server_time)


def from_git(url: str, stderr: str, has_login: bool) -> SyncFailure | None:
    """Return the failure that Git's output blames on the remote. Return None if the cache could be the cause."""
    status = _HTTP_STATUS.search(stderr)
    wants_login = "could not read Username" in stderr or "Authentication failed" in stderr
    # Git runs only after the server has answered a request. If that one needed no login, the repository is public.
    if not has_login and (wants_login or _THROTTLED in stderr or (status and status[1] == "401")):
        return _throttled(url)
    server_message = " ".join(_REMOTE_LINE.findall(stderr))
    if status:
        return from_status(url, int(status[1]), {}, has_login, server_message)
    if wants_login:
        return from_status(url, 401, {}, has_login, server_message)
    if re.search(r"repository '.*' not found", stderr):
        return from_status(url, 404, {}, has_login)
    if _NO_SUCH_REF.search(stderr):
        return SyncFailure("ref_not_found", f"{url} does not have that ref or commit.", remedy=remedies.CHECK_REF)
    if _NETWORK_ERROR.search(stderr):
        return unreachable(url, error_summary(stderr))
    return None


def unreachable(url: str, cause: str) -> SyncFailure:
    """Return the failure for a server that gave no usable answer."""
    advice = "Check the address and the network, and try again."
    if "certificate" in cause.lower():
        advice = "If its certificate comes from a private authority, set SKILLPIN_CA_FILE."
    return SyncFailure("unreachable", f"{url} could not be read: {cause.rstrip('.')}. {advice}")


def error_summary(stderr: str) -> str:
    """Shorten Git's error output to its first two errors."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    summary = "; ".join((errors or lines)[:2])
    return summary[:400] or "Git failed without a word"
