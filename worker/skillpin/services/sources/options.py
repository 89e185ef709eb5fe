"""A source's settings, as a person gives them."""

from dataclasses import dataclass

from skillpin.domain.common.units import parse_duration
from skillpin.domain.review.sign_offs import MOST_REVIEWERS
from skillpin.domain.sources.address import Login, Provider
from skillpin.domain.sources.first_import import FirstImport
from skillpin.errors import UsageError


@dataclass(frozen=True)
class SourceOptions:
    """Settings for a source. A field that is None takes its default when connecting, and stays when editing."""

    url: str | None = None
    ref: str | None = None
    subpath: str | None = None
    name: str | None = None
    provider: Provider | None = None
    base_url: str | None = None
    """Empty for none."""
    confirm_repository: bool = False
    """Accept whichever repository is at the address now."""
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    allow_large: bool | None = None
    interval: str | None = None
    required_checks: tuple[str, ...] | None = None
    cooldown: str | None = None
    """Empty for none."""
    reviewers: int | None = None
    danger_reviewers: int | None = None
    self_review: bool | None = None
    first_import: FirstImport | None = None
    owner: str | None = None
    """Empty for the admins."""
    codeowners: bool | None = None
    login: Login | None = None
    credential: str | None = None
    """The name of a stored one, or for `login`. Empty for none."""
    restore: bool = False
    """Take the settings that are not given from the source of this repository that was disconnected."""
    reset: tuple[str, ...] = ()
    """For an edit: those of `ref`, `name` and `interval` that go back to their defaults."""
    with_sync: bool = False
    """For an edit: store it together with a sync that succeeds, or not at all, whatever it changes."""
    commit: str | None = None
    """For a connect: the commit that was previewed. If the ref has moved on, nothing is connected."""


def parse_interval(text: str) -> int | None:
    """Return the seconds between scheduled syncs, or None for `manual`."""
    try:
        return None if text.strip().lower() == "manual" else parse_duration(text)
    except ValueError as error:
        raise UsageError(f"The interval {error}. For no schedule, give manual.") from None


def parse_cooldown(text: str) -> int | None:
    """Return the seconds that an update must wait before it can be adopted, or None for no cooldown."""
    try:
        return None if text.strip().lower() in ("", "0", "none") else parse_duration(text)
    except ValueError as error:
        raise UsageError(f"The cooldown {error}. For no cooldown, give none.") from None


def parse_reviewers(given: int | str) -> int:
    """Return a number of reviewers, or refuse one that is out of range."""
    if str(given).strip() not in map(str, range(1, MOST_REVIEWERS + 1)):
        raise UsageError(f"The number of reviewers must be a whole number from 1 to {MOST_REVIEWERS}.")
    return int(given)
