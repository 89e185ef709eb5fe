"""How long a user's access lasts after the provider of single sign-on last confirmed them."""

from datetime import datetime, timedelta

from skillpin.domain.common.units import format_duration
from skillpin.errors import Refusal
from skillpin.services.core.database import now
from skillpin.settings import Settings
from skillpin_models import Identity


def is_recent(settings: Settings, at: datetime | None) -> bool:
    """Tell whether a sign-in at this time still gives access."""
    return at is not None and now() - at < timedelta(seconds=settings.oidc_max_age)


def require_confirmed(settings: Settings, name: str, identity: Identity | None) -> None:
    """Refuse the token of a user who, for all that is known here, may have left."""
    if identity and not is_recent(settings, identity.confirmed_at):
        raise Refusal(
            "unauthenticated",
            f"This token is paused until {name} signs in to the app again through single sign-on. "
            f"Each sign-in keeps it working for {format_duration(settings.oidc_max_age)}.",
        )
    if not identity and not settings.passwords:
        raise Refusal(
            "unauthenticated",
            f"Passwords are switched off, and {name} is not linked to single sign-on. "
            "Ask an admin for a one-time link, and then make a new token.",
        )
