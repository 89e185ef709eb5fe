"""The answer to a form. It is stored, so that a repeat of the form and a reload of its result both get it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from skillpin.errors import Refusal, Remedy
from skillpin.services.core.database import now

_SECRET_SHOWN_SECONDS = 300


@dataclass(frozen=True)
class Secret:
    """A secret that was just made, for the person to copy."""

    label: str
    value: str = field(repr=False)
    advice: str
    made_at: float = field(default_factory=lambda: now().timestamp())
    other_forms: dict[str, str] = field(default_factory=dict, repr=False)
    """More texts that hold the same secret, by their labels."""

    @property
    def is_shown(self) -> bool:
        """Whether it is still shown. That lasts long enough for a double click or a reload."""
        return now().timestamp() - self.made_at < _SECRET_SHOWN_SECONDS


@dataclass(frozen=True)
class Refused:
    """Why a form was refused, and what had been typed into it."""

    action: str
    form: str
    status: int
    code: str
    cause: str
    remedy: dict[str, Any] | None

    @classmethod
    def of(cls, refusal: Refusal, status: int, action: str, form: str) -> Self:
        """Describe a refusal in plain values."""
        remedy = asdict(refusal.remedy) if refusal.remedy else None
        return cls(action, form, status, refusal.code, refusal.cause, remedy)

    @property
    def refusal(self) -> Refusal:
        """The refusal as it was raised."""
        return Refusal(self.code, self.cause, Remedy(**self.remedy) if self.remedy else None)


@dataclass(frozen=True)
class Answer:
    """Where a form leads, and what the page there adds to its usual content."""

    location: str
    flash: str = ""
    secret: Secret | None = None
    refused: Refused | None = None
    login: str | None = field(default=None, repr=False)
    """The new secret for the login cookie, after signing in or out."""
    result: dict[str, Any] | None = None
    """What the page shows of the form's work, where a flash message would not hold it."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Rebuild an answer from what `asdict` made of it."""
        secret = stored["secret"] and Secret(**stored["secret"])
        refused = stored["refused"] and Refused(**stored["refused"])
        return cls(stored["location"], stored["flash"], secret, refused, stored["login"], stored.get("result"))
