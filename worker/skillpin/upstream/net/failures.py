"""Turn what servers and Git say into error codes."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from skillpin.errors import SyncFailure

_NETWORK = re.compile(
    r"unable to access|RPC failed|could not resolve|timed out|too slow|connection (?:reset|refused)", re.IGNORECASE
)
_NO_SUCH_REF = re.compile(r"couldn't find remote ref|not our ref|no such remote ref")
_GIVE_TOKEN = "give a token with --token-env, --token-file, --ask-token or --credential"


def from_status(url: str, status: int, headers: Mapping[str, str], has_login: bool, said: str = "") -> SyncFailure:
    wait = retry_after(headers)
    # GitHub's secondary limit may come as a bare 403, known only by its words.
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in said.lower())):
        advice = f"Try again in {wait:.0f} s." if wait else "Try again later."
        return SyncFailure("rate_limited", f"The server of {url} is limiting requests. {advice}", wait)
    if status in (401, 403):
        if has_login:
            message = f"{url} refused the token (HTTP {status}). Check that it is valid and may read the repository."
        else:
            message = f"{url} needs a login (HTTP {status}). Check the address; if it is private, {_GIVE_TOKEN}."
        return SyncFailure("auth_failed", message)
    if status in (404, 410):
        advice = "check that the token may read it" if has_login else _GIVE_TOKEN
        return SyncFailure(
            "not_found", f"No repository answers at {url}. Check the address. If it is private, {advice}."
        )
    if 300 <= status < 400:
        return SyncFailure("moved", f"{url} redirects elsewhere. Use the repository's new address.")
    return SyncFailure("unreachable", f"{url} answered HTTP {status}. Try again later.", wait)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, as GitHub and GitLab announce them."""
    found = {name.lower(): value.strip() for name, value in headers.items()}
    try:
        if (asked := found.get("retry-after", "")).isdigit():
            return int(asked[:12])
        if asked:
            return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
        for prefix in ("x-ratelimit-", "ratelimit-"):
            if found.get(f"{prefix}remaining") == "0":
                return max(0.0, int(found.get(f"{prefix}reset", "")[:12]) - time.time())
    except (ValueError, OverflowError):
        pass
    return None


def from_git(url: str, stderr: str, has_login: bool) -> SyncFailure | None:
    """The failure, if the remote is plainly its cause. Otherwise it may be the cache."""
    if status := re.search(r"(?:returned error:|RPC failed; HTTP) ([345]\d\d)", stderr):
        return from_status(url, int(status[1]), {}, has_login, stderr)
    if "could not read Username" in stderr or "Authentication failed" in stderr:
        return from_status(url, 401, {}, has_login)
    if re.search(r"repository '.*' not found", stderr):
        return from_status(url, 404, {}, has_login)
    if _NO_SUCH_REF.search(stderr):
        return SyncFailure("ref_not_found", f"{url} does not have that ref or commit. Check --ref.")
    return unreachable(url, last_words(stderr)) if _NETWORK.search(stderr) else None


def unreachable(url: str, cause: str) -> SyncFailure:
    advice = "Check the address and the network, and try again."
    if "certificate" in cause.lower():
        advice = "If its certificate comes from a private authority, set SKILLPIN_CA_FILE."
    return SyncFailure("unreachable", f"{url} could not be read: {cause.rstrip('.')}. {advice}")


def last_words(stderr: str) -> str:
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return "; ".join((errors or lines)[:2])[:400] or "Git failed without a word"
