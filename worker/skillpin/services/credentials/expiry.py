"""Warning ahead of a token's end."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.services.core.database import now
from skillpin_models import Credential

_NOTICE = timedelta(days=14)


def expiry_warning(credential: Credential | None) -> str | None:
    if not credential or not credential.expires_at or credential.expires_at > now() + _NOTICE:
        return None
    verb = "expires" if credential.expires_at > now() else "expired"
    cause = f"The credential {credential.name} {verb} on {credential.expires_at:%Y-%m-%d}."
    return remedies.REPLACE_TOKEN.about(credential=credential.name).after(cause)


def expiry_warnings(session: Session) -> list[str]:
    credentials = session.scalars(select(Credential).where(Credential.expires_at.is_not(None)))
    return [warning for credential in credentials if (warning := expiry_warning(credential))]
