"""A source's row: its address, its health and its next turn."""

import random
from datetime import datetime, timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from skillpin.domain.sources.backoff import wait_after_failure
from skillpin.errors import SyncFailure
from skillpin.services.core.database import now
from skillpin.services.notices.events import announce_failure
from skillpin.services.sync import rate_limits
from skillpin_models import Credential, Source

REPLACED = "repository_replaced"
RETRY_WITHOUT_SCHEDULE = 60
"""Stands in for the interval when a webhook's sync of a manual source has failed."""
# Sources that were connected together drift apart, and never come sooner than they should.
_JITTER = 0.1


def mark_success(source: Source) -> None:
    source.last_attempt_at = source.last_success_at = now()
    source.error_code = source.error_message = source.lease_until = None
    source.failures = 0
    schedule(source, source.interval_seconds or 0)


def mark_failure(session: Session, source: Source, failure: SyncFailure, outdated_login: bool = False) -> None:
    """`outdated_login`: the credential was replaced during the sync, so the failure says nothing of the new one."""
    source.last_attempt_at, source.lease_until = now(), None
    source.error_code, source.error_message = failure.code, failure.message
    source.failures += 1
    source.replaced = source.replaced or failure.code == REPLACED
    announce_failure(session, source)
    if source.interval_seconds or source.next_sync_at:
        interval = source.interval_seconds or RETRY_WITHOUT_SCHEDULE
        wait = wait_after_failure(interval, source.failures, failure.code, failure.retry_after)
        source.next_sync_at = jittered(0 if outdated_login else wait)
    if failure.code == "rate_limited":
        rate_limits.place(session, source, "git", failure.retry_after)
    if failure.code == "auth_failed" and source.credential_id and not outdated_login:
        # The sources that share a dead token must not try it in a burst: GitLab bans the address for that.
        rate_limits.place(session, source, "git", None)
        # An App's token may have been revoked; the next try earns another.
        earned = (Credential.id == source.credential_id) & Credential.minted.is_not(None)
        session.execute(update(Credential).where(earned).values(minted=None, minted_until=None))


def schedule(source: Source, seconds: float) -> None:
    source.next_sync_at = jittered(seconds) if source.interval_seconds else None


def jittered(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds * random.uniform(1, 1 + _JITTER))
