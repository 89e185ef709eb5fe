"""Rate limits, which bind every source that shares a host and a credential."""

from datetime import timedelta
from typing import Literal

from sqlalchemy import case, exists, func, literal, select
from sqlalchemy.orm import Session

from skillpin.domain.sources.backoff import asked_wait
from skillpin.services.core.database import NOW, now, upsert
from skillpin_models import Hold, Source

Channel = Literal["git", "api"]
"""The forges count Git and their API apart."""

HOLDS_SOURCE = (
    (Hold.host == Source.host)
    & (Hold.credential_id == func.coalesce(Source.credential_id, 0))
    & (Hold.channel == "git")
    & (Hold.until > NOW)
)
IS_HELD = exists().where(HOLDS_SOURCE).correlate(Source)


def place(session: Session, source: Source, channel: Channel, retry_after: float | None) -> None:
    """Keep every source with this host and credential away from the channel, for as long as the host asked."""
    until = now() + timedelta(seconds=asked_wait(retry_after))
    upsert(
        session,
        Hold,
        _key(source, channel) | {"until": until},
        {"until": case((Hold.until > until, Hold.until), else_=literal(until, Hold.until.type))},
    )


def is_held(session: Session, source: Source, channel: Channel) -> bool:
    """Say whether a rate limit keeps this source away from the channel."""
    return session.scalar(select(Hold.until).filter_by(**_key(source, channel)).where(Hold.until > NOW)) is not None


def _key(source: Source, channel: Channel) -> dict[str, object]:
    return {"host": source.host, "credential_id": source.credential_id or 0, "channel": channel}
