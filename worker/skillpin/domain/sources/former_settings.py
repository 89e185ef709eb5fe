"""The settings that a disconnect loses, and that connecting the repository again can restore."""

from collections.abc import Mapping
from typing import Any

from skillpin.domain.common.units import format_duration

DEFAULT_INTERVAL = 300
DEFAULTS: Mapping[str, Any] = {
    "required_checks": [],
    "cooldown_seconds": None,
    "reviewers": 1,
    "danger_reviewers": 1,
    "self_review": True,
    "first_import": "trust",
    "owner": None,
    "codeowners": False,
    "prefix": "",
    "include": [],
    "exclude": [],
    "allow_large": False,
    "interval_seconds": DEFAULT_INTERVAL,
}
"""What a new source has, by the names of its columns."""


def describe_settings(settings: Mapping[str, Any]) -> list[str]:
    """Return a phrase for each setting, such as `the cooldown of 3d`."""
    return [_describe(name, settings[name]) for name in DEFAULTS if name in settings]


def _describe(name: str, value: Any) -> str:
    match name:
        case "required_checks":
            return f"the required checks ({', '.join(value)})"
        case "cooldown_seconds":
            return f"the cooldown of {format_duration(value)}"
        case "reviewers":
            return f"the {value} reviewers"
        case "danger_reviewers":
            return f"the {value} reviewers for a danger"
        case "self_review" | "codeowners":
            return "the rule that authors do not count" if name == "self_review" else "the owners from CODEOWNERS"
        case "first_import":
            return f"the first import set to {value}"
        case "owner" | "prefix":
            return f"the owner of new skills ({value})" if name == "owner" else f"the prefix {value}"
        case "include" | "exclude":
            return f"the {name} globs ({' '.join(value)})"
        case "allow_large":
            return "the allowance for large skills"
        case _:
            return f"the interval ({format_duration(value) if value else 'manual'})"
