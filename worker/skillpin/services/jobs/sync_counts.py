"""Counting syncs by result and duration, for the metrics."""

from sqlalchemy.orm import Session

from skillpin.services.core.database import upsert
from skillpin_models import SyncCount

BUCKETS_MS = (10, 50, 250, 1000, 5000, 30_000, 120_000)

_BEYOND = 1 << 62

_SHARDS = 8


def count_sync(session: Session, job_id: int, result: str, seconds: float, syncs: int = 1) -> None:
    """Add syncs to the running totals. `seconds` is what each of them took."""
    ms = round(seconds * 1000)
    key = {
        "result": result,
        "bucket_ms": next((top for top in BUCKETS_MS if ms <= top), _BEYOND),
        "shard": job_id % _SHARDS,
    }
    upsert(
        session,
        SyncCount,
        key | {"syncs": syncs, "total_ms": syncs * ms},
        {"syncs": SyncCount.syncs + syncs, "total_ms": SyncCount.total_ms + syncs * ms},
    )
