"""A source's row: its address, its health and its next turn."""

from datetime import timedelta

from skillpin.domain.address import Address, Provider, stored_address
from skillpin.domain.backoff import wait_after_failure
from skillpin.errors import SyncFailure
from skillpin.services.database import now
from skillpin_models import Source


def address_of(source: Source) -> Address:
    return stored_address(source.url, Provider(source.provider))


def mark_success(source: Source) -> None:
    source.last_attempt_at = source.last_success_at = now()
    source.error_code = source.error_message = source.lease_until = None
    source.failures = 0
    schedule(source, source.interval_seconds or 0)


def mark_failure(source: Source, failure: SyncFailure) -> None:
    source.last_attempt_at, source.lease_until = now(), None
    source.error_code, source.error_message = failure.code, failure.message
    source.failures += 1
    interval = source.interval_seconds or 0
    schedule(source, wait_after_failure(interval, source.failures, failure.code, failure.retry_after))


def schedule(source: Source, seconds: float) -> None:
    source.next_sync_at = now() + timedelta(seconds=seconds) if source.interval_seconds else None
