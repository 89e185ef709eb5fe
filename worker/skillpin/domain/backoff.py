"""How long the schedule leaves a failing source alone. A person's sync never waits."""

_LONGEST_OUTAGE_WAIT = 3600
_LONGEST_ASKED_WAIT = 86_400
_RATE_LIMIT_WAIT = 60
# GitLab bans the whole address after repeated failed logins.
_REFUSED_LOGIN_WAIT = 900


def wait_after_failure(interval: int, failures: int, code: str, retry_after: float | None) -> float:
    """Seconds until the next try, after `failures` failures in a row. Never less than the interval."""
    doubled = min(interval << min(failures - 1, 12), _LONGEST_OUTAGE_WAIT)
    asked = {"rate_limited": _RATE_LIMIT_WAIT, "auth_failed": _REFUSED_LOGIN_WAIT}.get(code, 0)
    return max(interval, doubled, asked if retry_after is None else min(retry_after, _LONGEST_ASKED_WAIT))
