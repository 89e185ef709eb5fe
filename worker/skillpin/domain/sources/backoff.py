"""Decide how long the schedule waits before it tries a failing source again. A person's sync never waits."""

_LONGEST_OUTAGE_WAIT = 3600
_LONGEST_ASKED_WAIT = 86_400
_RATE_LIMIT_WAIT = 60
# GitLab bans the whole address after repeated failed logins. A request without a token is no failed login.
_REFUSED_LOGIN_WAIT = 6 * 3600


def wait_after_failure(interval: int, failures: int, code: str, retry_after: float | None, has_login: bool) -> float:
    """Return the seconds until the next try, after `failures` failures in a row. Never less than the interval."""
    doubled = min(interval << min(failures - 1, 12), _LONGEST_OUTAGE_WAIT)
    if code == "rate_limited":
        return max(interval, asked_wait(retry_after))
    if code == "auth_failed" and has_login:
        return max(interval, _REFUSED_LOGIN_WAIT)
    return max(interval, doubled, asked_wait(retry_after) if retry_after else 0)


def asked_wait(retry_after: float | None) -> float:
    """Return the seconds to wait for a rate limit: what the server asked for, within sane bounds."""
    return _RATE_LIMIT_WAIT if retry_after is None else min(max(retry_after, 1), _LONGEST_ASKED_WAIT)
