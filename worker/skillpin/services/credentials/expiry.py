"""Warning ahead of a token's end."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.services.core.database import now
from skillpin_models import Credential

_NOTICE = timedelta(days=14)


def expiry_warning(credential: Credential | None) -> str | None:
    if not credential or not credential.expires_at or credential.expires_at > now() + _NOTICE:
        return None
    verb = "expires" if credential.expires_at > now() else "expired"
    return (
        f"The credential {credential.name} {verb} on {credential.expires_at:%Y-%m-%d}. "
        f"Replace its token with `skillpin credential set {credential.name}`."
    )


def expiry_warnings(session: Session) -> list[str]:
    credentials = session.scalars(select(Credential).where(Credential.expires_at.is_not(None)))
    return [warning for credential in credentials if (warning := expiry_warning(credential))]
