"""A source's health: its last success or failure, and when it is synced next."""

import random
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from skillpin.domain.sources.backoff import wait_after_failure
from skillpin.errors import SyncFailure
from skillpin.services.core.database import now
from skillpin.services.core.leases import Lease, LeaseLost
from skillpin.services.core.workspace import Workspace
from skillpin.services.notices.events import announce_failure
from skillpin.services.sync import rate_limits
from skillpin_models import Credential, Source

REPLACED = "repository_replaced"
RETRY_WITHOUT_SCHEDULE = 60
"""Stands in for the interval when a webhook's sync of a manual source has failed."""
# Sources that were connected together drift apart, and never come sooner than they should.
_JITTER = 0.1


def mark_success(source: Source) -> None:
    """Note a good sync on a locked source, end its lease and schedule the next sync."""
    source.last_attempt_at = now()
    source.last_success_at = source.last_attempt_at
    source.error_code = None
    source.error_message = None
    source.failures = 0
    source.lease_until = None
    schedule(source, source.interval_seconds or 0)


def note_failure(workspace: Workspace, lease: Lease, failure: SyncFailure) -> None:
    """Store a failure as the source's error, unless a newer sync has taken the lease."""
    with suppress(LeaseLost), workspace.db.write() as session:
        mark_failure(session, lease.lock(session), failure, lease.source.credential)


def mark_failure(session: Session, source: Source, failure: SyncFailure, tried: Credential | None) -> None:
    """Note a failed sync on a locked source, and back off. `tried` is its credential as the sync read it."""
    # If the credential was replaced during the sync, the failure says nothing of the new one.
    has_new_login = _version_of(tried) != _version_of(source.credential)
    source.last_attempt_at = now()
    source.lease_until = None
    source.error_code = failure.code
    source.error_message = failure.message
    source.failures += 1
    source.replaced = source.replaced or failure.code == REPLACED
    announce_failure(session, source)
    if source.interval_seconds or source.next_sync_at:
        interval = source.interval_seconds or RETRY_WITHOUT_SCHEDULE
        has_login = source.credential_id is not None
        wait = wait_after_failure(interval, source.failures, failure.code, failure.retry_after, has_login)
        source.next_sync_at = jittered(0 if has_new_login else wait)
    if failure.code == "rate_limited":
        rate_limits.place(session, source, "git", failure.retry_after)
    if failure.code == "auth_failed" and source.credential_id and not has_new_login:
        # The sources that share a dead token must not try it in a burst: GitLab bans the address for that.
        rate_limits.place(session, source, "git", None)
        # An App's token may have been revoked; the next try earns another.
        has_app_token = (Credential.id == source.credential_id) & Credential.minted.is_not(None)
        session.execute(update(Credential).where(has_app_token).values(minted=None, minted_until=None))


def schedule(source: Source, seconds: float) -> None:
    """Make the source due after `seconds`, unless it is synced only by hand."""
    source.next_sync_at = jittered(seconds) if source.interval_seconds else None


def jittered(seconds: float) -> datetime:
    """Return the time that lies `seconds` ahead, or a little more."""
    return now() + timedelta(seconds=seconds * random.uniform(1, 1 + _JITTER))


def _version_of(credential: Credential | None) -> tuple[int, datetime] | None:
    return (credential.id, credential.updated_at) if credential else None
