"""Warn admins before a credential expires."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.services.core.database import now
from skillpin_models import Credential

_WARN_AHEAD = timedelta(days=14)


def expiry_warning(credential: Credential | None) -> str | None:
    """Return a warning if the credential has expired or will within two weeks."""
    if not credential or not credential.expires_at or credential.expires_at > now() + _WARN_AHEAD:
        return None
    verb = "expires" if credential.expires_at > now() else "expired"
    cause = f"The credential {credential.name} {verb} on {credential.expires_at:%Y-%m-%d}."
    return remedies.REPLACE_TOKEN.about(credential=credential.name).after(cause)


def expiry_warnings(session: Session) -> list[str]:
    """Return a warning for each credential that has expired or will soon."""
    credentials = session.scalars(select(Credential).where(Credential.expires_at.is_not(None)))
    warnings = [expiry_warning(credential) for credential in credentials]
    return [warning for warning in warnings if warning]
